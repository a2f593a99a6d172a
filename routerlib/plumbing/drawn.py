"""How a result shows itself, in a terminal and in a notebook."""

from typing import Any

from routerlib.plumbing.blocks import Block, Note, as_html, as_text
from routerlib.plumbing.canvas import Plot


class Drawn:
    """A result that shows itself, with no prompt text and no path.

    A subclass gives `whose`, `blocks` and `picture`. It imports its words and pictures only then, so that working out
    a figure never waits for matplotlib.
    """

    def whose(self) -> str:
        """A sentence on the data that the result is for."""
        raise NotImplementedError

    def blocks(self, *drawn: Plot) -> list[Block]:
        """What the result says, with any pictures in their place."""
        raise NotImplementedError

    def picture(self) -> Plot:
        """The main picture, on one axes."""
        raise NotImplementedError

    def pictures(self) -> list[Plot]:
        """The pictures that a notebook shows."""
        return [self.picture()]

    def plot(self, ax: Any = None) -> Any:
        """Draw the main picture on these matplotlib axes, or on new ones, and return them."""
        return self.picture().on(ax)

    def as_text(self, width: int | None = None) -> str:
        return as_text([self.whose(), *self.blocks()], width=width)

    def _repr_html_(self) -> str:
        page = as_html([Note(self.whose()), *self.blocks(*self.pictures())])
        return f'<div style="max-width:920px">{page}</div>'

    def __repr__(self) -> str:
        return self.as_text()
