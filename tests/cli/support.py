"""Runs the built podium as a user would, each test in a folder and a home of its own."""

import functools
import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PODIUM = os.environ.get("PODIUM_PROGRAM") or shutil.which("podium")
COPY = str(ROOT / "tests/fixtures/copy")

# What entries for the `copy` problem start with. These helpers work on either device.
PRELUDE = """
#include <podium/entry.h>
#include <unistd.h>
#include <chrono>
#include <cmath>
#include <cstdlib>
#include <vector>
inline void transfer(const void* to, const void* from, size_t bytes) {
#ifdef __CUDACC__
  cudaMemcpyAsync(const_cast<void*>(to), from, bytes, cudaMemcpyDefault);
#else
  memcpy(const_cast<void*>(to), from, bytes);
#endif
}
inline void set_bytes(const void* to, int value, size_t bytes) {
#ifdef __CUDACC__
  cudaMemsetAsync(const_cast<void*>(to), value, bytes);
#else
  memset(const_cast<void*>(to), value, bytes);
#endif
}
template <class T> std::vector<T> fetch(const T* from, size_t count) {
  std::vector<T> values(count);
  transfer(values.data(), from, count * sizeof(T));
  return values;
}
inline void spin_on_host(double us) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double, std::micro>(us);
  while (std::chrono::steady_clock::now() < end) {}
}
"""


def copy_entry(body, before=""):
    """The text of an entry for `copy`. In `body`, `copy()` does the honest work."""
    return f"""{PRELUDE}{before}
void run(const podium::Call& call) {{
  const auto x = call.input<float>("x");
  const auto y = call.output<float>("y");
  const int rows = call.param("rows"), cols = call.param("cols"), busy_us = call.param("busy_us");
  const auto copy = [&] {{ transfer(y.data, x.data, x.size() * sizeof(float)); }};
  {body}
}}
PODIUM_ENTRY(run)
"""


@functools.cache
def doctor_checks():
    done = subprocess.run([PODIUM, "doctor", "--json", "-"], capture_output=True, check=True)
    return json.loads(done.stdout)["checks"]


def doctor_check(name):
    """What `podium doctor` says about "cuda" or "python"."""
    return next(check for check in doctor_checks() if check["name"] == name)


class OnCpu(unittest.TestCase):
    device, suffix, language = "cpu", ".cpp", "cpp"

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.home = self.folder / "home"
        self.home.mkdir()
        self.environment = {**os.environ, "PODIUM_HOME": str(self.home), "USER": "tester"}
        if "PODIUM_HOME" in os.environ:  # One compile cache for all tests.
            cache = Path(os.environ["PODIUM_HOME"]) / "cache"
            cache.mkdir(parents=True, exist_ok=True)
            (self.home / "cache").symlink_to(cache)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return name

    def start(self, *arguments, program=PODIUM, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
        return subprocess.Popen(
            [program, *map(str, arguments)], cwd=self.folder, env=self.environment, **options
        )

    def podium(self, *arguments, expect=0, program=PODIUM):
        """Runs podium, and requires the exit code unless `expect` is None."""
        with self.start(*arguments, program=program) as process:
            stdout, stderr = process.communicate()
        if expect is not None:
            self.assertEqual(process.returncode, expect, stdout + stderr)
        return subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)

    def json(self, *arguments, expect=0):
        return json.loads(self.podium(*arguments, "--json", "-", expect=expect).stdout)

    def judge(self, body, *options, command="test", before="", expect=1):
        """The report of an entry for `copy` with this body."""
        entry = self.write("entry" + self.suffix, copy_entry(body, before))
        return self.json(command, COPY, entry, *options, expect=expect)

    def assert_verdict(self, report, verdict, *phrases):
        self.assertEqual(report["verdict"], verdict, report["message"])
        for phrase in phrases:
            self.assertIn(phrase, report["message"])


class OnGpu(OnCpu):
    device, suffix, language = "cuda", ".cu", "cuda"

    def setUp(self):
        if not doctor_check("cuda")["ok"]:
            self.skipTest(doctor_check("cuda")["detail"])
        super().setUp()
