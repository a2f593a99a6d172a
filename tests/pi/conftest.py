from collections.abc import Iterator
from pathlib import Path

import pytest
from pi_driver import PROGRAMS, TOOLS, Home


@pytest.fixture
def home(tmp_path: Path) -> Iterator[Home]:
    if not all((PROGRAMS / name).exists() for name in ("pi", "tsc")):
        pytest.skip(f"Pi and tsc are not in {TOOLS}; run .ci/install-agents or set ROUTERLIB_PI_TOOLS")
    home = Home(tmp_path)
    yield home
    home.close()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    for item in items:
        if item.path.is_relative_to(Path(__file__).parent) and "home" in getattr(item, "fixturenames", ()):
            item.add_marker(pytest.mark.slow)
