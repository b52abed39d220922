"""`check_syntax.py FILE NAME` fails with FILE's syntax error, calling the file NAME."""

import sys
import traceback
from pathlib import Path

if __name__ == "__main__":
    try:
        compile(Path(sys.argv[1]).read_bytes(), sys.argv[2], "exec")
    except (SyntaxError, ValueError, MemoryError, RecursionError) as error:
        sys.exit("".join(traceback.format_exception_only(error)).rstrip())
