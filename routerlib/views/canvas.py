"""Drawing fast enough to drag: what stays is rendered once, and each frame draws only what moves."""

import io
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

# Okabe and Ito's colours, which stay apart under each common colour blindness.
PROFILE_COLOURS = ("#56B4E9", "#009E73", "#E69F00")
FALSE, MISSED, GREY, PALE, INK = "#CC79A7", "#D55E00", "#8C8C8C", "#DDDDDD", "#222222"
BLUE = "#0072B2"
WIDTH = 9.2  # inches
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

    def on(self, axes: Axes | None) -> Axes:
        """Draw a plot of one axes on the user's, or on a new figure of pyplot."""
        with _styled():
            if axes is None:
                from matplotlib import pyplot  # it chooses a backend, which nothing else here needs

                axes = pyplot.subplots(figsize=(WIDTH, self.height), layout="constrained")[1]
            self.backdrop(axes)
            axes.autoscale_view()
            axes.set_autoscale_on(False)
            if self.overlay:
                self.overlay(axes)
        return axes


@contextmanager
def _styled() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        yield


class Canvas:
    def __init__(self, dpi: int = 100) -> None:
        self.dpi = dpi
        self.axes: Sequence[Axes] = ()
        self._key: object = None
        self._agg: Any = None

    def png(self, plot: Plot) -> bytes:
        with _styled():
            if plot.key is None or plot.key != self._key:
                self._key = None
                figure = Figure((WIDTH, plot.height), self.dpi, layout="constrained", gid="ours")
                self._agg = FigureCanvasAgg(figure)
                self.axes = list(figure.subplots(**plot.grid, squeeze=False).ravel())
                plot.backdrop(*self.axes)
                self._agg.draw()
                self._background, self._key = self._agg.copy_from_bbox(figure.bbox), plot.key
                self._fixed = {artist for axes in self.axes for artist in axes.get_children()}
                for axes in self.axes:
                    axes.set_autoscale_on(False)
            self._agg.restore_region(self._background)
            for artist in self._moving():
                artist.remove()
            if plot.overlay:
                plot.overlay(*self.axes)
            for artist in sorted(self._moving(), key=lambda artist: artist.zorder):
                self._agg.figure.draw_artist(artist)
        image = io.BytesIO()
        pixels = Image.frombuffer("RGBA", self._agg.get_width_height(), self._agg.buffer_rgba())
        pixels.convert("RGB").save(image, "png", compress_level=1)
        return image.getvalue()

    def _moving(self) -> list[Any]:
        return [artist for axes in self.axes for artist in axes.get_children() if artist not in self._fixed]


def words(text: str) -> Plot:
    """A picture of a few lines, for a widget that has no plot."""

    def backdrop(axes: Axes) -> None:
        axes.set_axis_off()
        axes.figure.text(0.01, 0.5, text, va="center", wrap=True)

    return Plot(text, 0.35 + 0.2 * (text.count("\n") + len(text) // 120), backdrop)
