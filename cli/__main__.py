"""Lets `python -m cli` do what `gaia-agent` does."""

import sys

from cli import main

sys.exit(main())
