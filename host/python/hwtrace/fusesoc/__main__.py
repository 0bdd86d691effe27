"""Prints the library's folder or, given FuseSoC's file, is the generator."""

import sys

from hwtrace import Error, fusesoc

if len(sys.argv) == 1:
    print(fusesoc.LIBRARY)
else:
    try:
        fusesoc.run(sys.argv[1])
    except Error as error:
        sys.exit(f"error: {error}")
