"""The `hwtrace` program."""

import signal
import sys

from hwtrace import _native
from hwtrace._generate import offer_this_python


def main() -> int:
    """Runs the command line, which deals with Ctrl-C itself."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    offer_this_python()
    return _native.main(["hwtrace", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
