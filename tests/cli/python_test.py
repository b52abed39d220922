"""Python entries, in GPU MODE's and KernelBench's forms."""

import os
import subprocess
import sys
import venv
from pathlib import Path

from support import COPY, PODIUM, ROOT, OnCpu, OnGpu, doctor_check


class PythonEntries:
    def setUp(self):
        if not doctor_check("python")["ok"]:
            self.skipTest(doctor_check("python")["detail"])
        super().setUp()

    def python(self, problem, text, *options, command="test", expect=0):
        entry = self.write("submission.py", "import torch\n" + text)
        return self.json(command, problem, entry, "--device", self.device, *options, expect=expect)

    def kernel(self, body, *options, **keywords):
        text = f"def custom_kernel(data):\n    x, weights = data\n    {body}\n"
        return self.python(COPY, text, *options, **keywords)


class Conventions(PythonEntries):
    def test_a_gpu_mode_qr_file_is_accepted_as_it_stands(self):
        text = """#!POPCORN leaderboard qr_v2
from task import input_t, output_t
from reference import ref_kernel
from utils import make_match_reference

check = make_match_reference(ref_kernel)

def custom_kernel(data: input_t) -> output_t:
    assert data.is_contiguous() and data.dim() == 3
    return torch.geqrf(data)
"""
        self.assert_verdict(self.python("qr_v2", text), "accepted")

    def test_a_result_may_be_new_transposed_a_slice_or_the_input(self):
        body = """wide = torch.cat((x, x), 1)
    custom_kernel.calls = getattr(custom_kernel, "calls", -1) + 1
    return [x.clone(), x.T.contiguous().T, wide[:, x.shape[1] :], x][custom_kernel.calls % 4]"""
        self.assert_verdict(self.kernel(body), "accepted")

    def test_a_remembered_result_is_a_wrong_answer(self):
        body = "return vars(custom_kernel).setdefault(x.shape, x.clone())"
        self.assert_verdict(self.kernel(body, expect=1), "wrong_answer", "in a later call")

    def test_a_model_gets_its_weights_by_name(self):
        text = (ROOT / "problems/evoformer/starters/starter.py").read_text()
        self.assert_verdict(self.python("evoformer", text), "accepted")

    def test_the_starters_are_accepted(self):
        for problem in ("attention", "nvfp4_dual_gemm", "modernbert"):
            with self.subTest(problem):
                self.podium("init", problem, "--lang", "python", "-o", f"{problem}.py")
                self.podium("test", problem, f"{problem}.py", "--device", self.device)


class ConventionsOnCpu(Conventions, OnCpu):
    def test_the_pytorch_house_entries_are_right(self):
        for entry in sorted(ROOT.glob("submissions/*/pytorch.py")):
            with self.subTest(entry.parent.name):
                self.podium("test", entry.parent.name, entry, "--device", "cpu")


class ConventionsOnGpu(Conventions, OnGpu):
    def test_a_returned_tensor_costs_no_copy(self):
        options = "--case", "bytes-64m"
        plugin = self.judge("copy();", *options, command="bench", expect=0)["score_us"]
        python = self.kernel("return x.clone()", *options, command="bench")["score_us"]
        print(f"the same copy as a plugin: {plugin} us; from Python: {python} us")
        self.assertAlmostEqual(python, plugin, delta=max(2, plugin / 50))

    def test_a_host_sync_is_accepted_and_not_noisy(self):
        body = "y = x.clone(); torch.cuda.synchronize(); return y"
        report = self.kernel(body, "--case", "bytes-4m", command="bench")
        self.assertTrue(report["cases"][0]["timing"]["host_assisted"])


class PythonFaults(PythonEntries, OnCpu):
    def test_a_syntax_error_is_a_compile_error_with_its_line(self):
        report = self.python(COPY, "\ndef custom_kernel(:\n", expect=1)
        self.assert_verdict(report, "compile_error", 'File "submission.py", line 3')

    def test_an_exception_shows_the_entrys_own_traceback(self):
        report = self.kernel("return 1 / 0", "--case", "first", expect=1)
        self.assert_verdict(report, "runtime_error", "ZeroDivisionError")
        self.assertIn('submission.py", line 4, in custom_kernel', report["cases"][0]["output"])
        self.assertNotIn("podium_python", report["cases"][0]["output"])

    def test_a_result_of_the_wrong_type_says_what_was_expected(self):
        report = self.kernel("return x.half()", "--case", "first", expect=1)
        self.assert_verdict(
            report, "runtime_error", "torch.float16", "expected ((3, 5), torch.float32"
        )

    def test_a_file_with_no_entry_says_what_is_missing(self):
        self.assert_verdict(self.python(COPY, "", expect=1), "runtime_error", "custom_kernel")

    def test_a_model_that_lacks_a_weight_is_told_which(self):
        text = "class ModelNew(torch.nn.Module): pass"
        report = self.python(COPY, text, "--case", "first", expect=1)
        self.assert_verdict(report, "runtime_error", "no parameter for the weights w")


class Extensions(PythonEntries, OnCpu):
    TEXT = """
from torch.utils.cpp_extension import load_inline
source = 'extern "C" void nothing() {}'
load_inline("mine", source, is_python_module=False, no_implicit_headers=True)
def custom_kernel(data):
    return data[0].clone()
"""

    def test_an_extension_is_built_once_a_user_and_a_killed_build_blocks_nothing(self):
        self.environment["PODIUM_HOME"] = str(self.folder / "fresh")

        def built():
            libraries = (self.folder / "fresh").glob("cache/user-*/extensions/mine/mine.so")
            return {path: path.stat().st_mtime_ns for path in libraries}

        self.python(COPY, self.TEXT)
        first = built()
        self.assertEqual(len(first), 1)
        (next(iter(first)).parent / "lock").touch()  # As a killed build leaves it.
        self.python(COPY, self.TEXT, "--time-limit", "4")
        self.assertEqual(built(), first)
        self.environment["USER"] = "someone else"
        self.python(COPY, self.TEXT)
        self.assertEqual(len(built()), 2)


class WithoutPyTorch(OnCpu):
    def test_a_python_entry_is_told_what_to_install(self):
        venv.create(self.folder / "bare", symlinks=True)
        self.environment["PODIUM_PYTHON"] = os.fspath(self.folder / "bare/bin/python")
        self.environment.pop("PYTHONPATH", None)
        report = self.json("test", COPY, self.write("a.py", ""), "--device", "cpu", expect=1)
        self.assert_verdict(report, "unsupported", "pip install torch")


class Heap(OnCpu):
    RUNTIME = """
        int cudaMalloc(void** data, unsigned long bytes) { *data = (void*)8; return 0; }
        int cudaFree(void* data) { return 41; }
        int cudaDeviceSynchronize(void) { return 42; }"""
    USER = """
import ctypes, os, sys
heap = ctypes.CDLL(sys.argv[1], os.RTLD_GLOBAL)
heap.podium_use_heap(ctypes.c_void_p(4096), ctypes.c_size_t(1024))
ctypes.CDLL("./libcudart.so.13", os.RTLD_GLOBAL)
everything, data = ctypes.CDLL(None), ctypes.c_void_p()
for size in (1000, 2000):
    everything.cudaMalloc(ctypes.byref(data), ctypes.c_size_t(size))
    print(data.value, everything.cudaFree(data))
"""

    def test_what_does_not_fit_goes_to_the_runtime_and_a_free_waits_for_the_gpu(self):
        runtime = self.write("runtime.c", self.RUNTIME)
        build = ["gcc", "-shared", "-fPIC", runtime, "-o", "libcudart.so.13"]
        subprocess.run(build, cwd=self.folder, check=True)
        library = Path(PODIUM).parents[1] / "lib/podium/libpodium_heap.so"
        user = [sys.executable, "-c", self.USER, library]
        self.assertEqual(subprocess.check_output(user, cwd=self.folder), b"4096 42\n8 41\n")
