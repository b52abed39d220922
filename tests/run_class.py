"""Runs one test class for CTest: `run_class.py FILE CLASS`. Exits 77 if all of it was skipped.

The class runs under PODIUM_PYTHON when that is set, since that is the interpreter with PyTorch.
"""

import importlib
import os
import sys
import unittest

interpreter = os.environ.get("PODIUM_PYTHON")
if interpreter and "--here" not in sys.argv:
    os.execvp(interpreter, [interpreter, *sys.argv, "--here"])

folder, file = os.path.split(sys.argv[1])
sys.path.insert(0, folder)
sys.dont_write_bytecode = True
module = importlib.import_module(file.removesuffix(".py"))
suite = unittest.defaultTestLoader.loadTestsFromName(sys.argv[2], module)
count = suite.countTestCases()
result = unittest.TextTestRunner(verbosity=2).run(suite)
if count == 0 or not result.wasSuccessful():
    sys.exit(1)
sys.exit(77 if result.testsRun == 0 or len(result.skipped) == count else 0)
