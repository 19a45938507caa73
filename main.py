"""Start linreg-gui from a checkout."""

import sys

from linreg_gui.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
