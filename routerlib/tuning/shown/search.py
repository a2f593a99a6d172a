"""These have moved."""

from routerlib.tuning.searching.pictures import Mapped, Place, Style, Totals, frontier, mapped, maps, trade_off

__all__ = ["Mapped", "Place", "Style", "Totals", "frontier", "mapped", "maps", "trade_off"]
