"""Drawing fast enough to drag: what stays is rendered once, and each frame draws only what moves.

matplotlib loads only when something is drawn, so a command that prints text does not wait for it.
"""

import io
import textwrap
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colours, which stay apart under each common colour blindness.
PROFILE_COLOURS = ("#56B4E9", "#009E73", "#E69F00")
FALSE, MISSED, GREY, PALE, INK = "#CC79A7", "#D55E00", "#8C8C8C", "#DDDDDD", "#222222"
BLUE = "#0072B2"
WIDTH = 9.2  # inches
_LINE_LENGTH = 120  # characters that fit in that width
_STYLE: Any = {
    "font.size": 9.5,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.facecolor": "white",
    "figure.facecolor": "white",
    "legend.frameon": False,
    "text.parse_math": False,  # names from users' files stay text
}


class Plot(NamedTuple):
    """`backdrop` draws what changes only with `key`, and `overlay` the rest. Both are given each of the axes."""

    description: str
    height: float
    backdrop: Callable[..., object]
    overlay: Callable[..., object] | None = None
    key: object = None
    grid: Mapping[str, Any] = {}  # the arguments of `Figure.subplots`, for more than one axes

    def on(self, axes: "Axes | None") -> "Axes":
        """Draw a plot of one axes on the user's, or on a new figure of pyplot."""
        if axes is None:
            from matplotlib import pyplot  # it chooses a backend, which nothing else here needs

            # A kernel's first figure turns on the showing of plots. Inside our style, that would be undone on leaving.
            figure = pyplot.figure(figsize=(WIDTH, self.height), layout="constrained", facecolor="white")
            with _styled():
                axes = figure.subplots()
        with _styled():
            self.backdrop(axes)
            axes.autoscale_view()
            axes.set_autoscale_on(False)
            if self.overlay:
                self.overlay(axes)
        return axes


@contextmanager
def _styled() -> Iterator[None]:
    import matplotlib

    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


class Canvas:
    """Draws plots as PNG, `width` inches wide. It keeps the last backdrop for the next plot with the same key."""

    def __init__(self, dpi: int = 100, width: float = WIDTH) -> None:
        self.dpi = dpi
        self.width = width
        self.axes: Sequence[Axes] = ()
        self._key: object = None
        self._agg: Any = None

    def png(self, plot: Plot) -> bytes:
        from PIL import Image

        with _styled():
            if plot.key is None or plot.key != self._key:
                self._draw_backdrop(plot)
            self._draw_overlay(plot)
        image = io.BytesIO()
        pixels = Image.frombuffer("RGBA", self._agg.get_width_height(), self._agg.buffer_rgba())
        pixels.convert("RGB").save(image, "png", compress_level=1)
        return image.getvalue()

    def _draw_backdrop(self, plot: Plot) -> None:
        from matplotlib.backends.backend_agg import FigureCanvasAgg
        from matplotlib.figure import Figure

        self._key = None  # in case the drawing fails
        figure = Figure((self.width, plot.height), self.dpi, layout="constrained", gid="ours")
        self._agg = FigureCanvasAgg(figure)
        self.axes = list(figure.subplots(**plot.grid, squeeze=False).ravel())
        plot.backdrop(*self.axes)
        self._agg.draw()
        self._background = self._agg.copy_from_bbox(figure.bbox)
        self._fixed = {artist for axes in self.axes for artist in axes.get_children()}
        for axes in self.axes:
            axes.set_autoscale_on(False)
        self._key = plot.key

    def _draw_overlay(self, plot: Plot) -> None:
        self._agg.restore_region(self._background)
        for artist in self._moving():
            artist.remove()
        if plot.overlay:
            plot.overlay(*self.axes)
        for artist in sorted(self._moving(), key=lambda artist: artist.zorder):
            self._agg.figure.draw_artist(artist)

    def _moving(self) -> list[Any]:
        return [artist for axes in self.axes for artist in axes.get_children() if artist not in self._fixed]


def words(text: str) -> Plot:
    """A picture of a few sentences, for a saved notebook."""
    lines = [line for paragraph in text.splitlines() for line in textwrap.wrap(paragraph, _LINE_LENGTH)]

    def backdrop(axes: "Axes") -> None:
        axes.set_axis_off()
        axes.figure.text(0.01, 0.5, "\n".join(lines), va="center", linespacing=1.4)

    return Plot(text, 0.15 + 0.19 * len(lines), backdrop)
