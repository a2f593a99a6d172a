"""`python -m routerlib`."""

import sys

from routerlib.cli import main

sys.exit(main())
