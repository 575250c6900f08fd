"""Starts the opnum command, which is a native program."""

import os
import signal
import sys


def main() -> None:
    # Python ignores these, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(os.path.join(os.path.dirname(__file__), "opnum"), ["opnum", *sys.argv[1:]])


if __name__ == "__main__":
    main()
