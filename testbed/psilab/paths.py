"""Where the testbed finds the rest of the checkout."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
CHECKOUT = PACKAGE.parents[1]
BUILD = CHECKOUT / "build"
ANSIBLE = CHECKOUT / "ansible"
DEVICE_SCRIPTS = ANSIBLE / "files"
