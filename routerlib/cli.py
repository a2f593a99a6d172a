"""The `routerlib` command."""

import sys

from routerlib.pi.service import serve


def main() -> int:
    serve(sys.stdin.buffer, sys.stdout)
    return 0
