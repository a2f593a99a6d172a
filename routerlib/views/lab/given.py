"""Which data a notebook is on, as paths. `routerlib lab` tells its kernels this through an environment variable."""

import os

import msgspec

DATA_VARIABLE = "ROUTERLIB_LAB_DATA"


class Given(msgspec.Struct, frozen=True, omit_defaults=True):
    """The paths are absolute. The agents' log folders are among `data` if they were asked for."""

    data: list[str] = []
    labels: list[str] = []
    models: list[str] = []  # files of prices
    dates: dict[str, str] = {}  # `since`, `until` and `time_zone`, where they were given
    sample: str = ""  # the name of one of our samples, in place of `data`
    not_kept: list[str] = []  # the names of the parts that no path leads to, such as uploads


def give(given: Given) -> None:
    os.environ[DATA_VARIABLE] = msgspec.json.encode(given).decode()


def given_to_lab() -> Given:
    """Outside the lab, nothing was given."""
    return msgspec.json.decode(os.environ.get(DATA_VARIABLE, "{}"), type=Given)
