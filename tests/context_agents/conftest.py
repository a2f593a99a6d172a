from tests.agents.box import box

__all__ = ["box"]
