"""Prints what podium needs to know of this interpreter, without the wait of importing torch."""

import importlib.util
import os
import platform
import runpy
import site
import sys


def main() -> None:
    if sys.version_info < (3, 10):  # noqa: UP036
        sys.exit(f"it is {platform.python_version()}")
    version = f"Python {platform.python_version()}"
    torch = importlib.util.find_spec("torch")
    if torch and torch.origin:
        build = runpy.run_path(os.path.join(os.path.dirname(torch.origin), "version.py"))
        version += f", torch {build['__version__']}"
        print("torch=yes")
        if build.get("cuda"):
            print("cuda=yes")
    extra_path = filter(None, os.environ.get("PYTHONPATH", "").split(":"))
    print(f"program={sys.executable}")
    print(f"version={version}")
    folders = [sys.executable, sys.prefix, sys.base_prefix, *sys.path[1:]]
    print(f"folders={':'.join(map(os.path.abspath, folders))}")
    print(f"user_base={site.getuserbase()}")
    print(f"path={':'.join(map(os.path.abspath, extra_path))}")


if __name__ == "__main__":
    main()
