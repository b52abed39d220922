"""An entry that does not compile, crashes or hangs gets its verdict, and podium goes on."""

import json
import shutil

from support import COPY, PRELUDE, OnCpu, OnGpu, copy_entry


def verdicts(report):
    return [case["verdict"] for case in report["cases"]]


class Failures:
    def test_a_compile_error_shows_the_users_file_and_line(self):
        entry = self.write("kernel" + self.suffix, "\n\nint x = undeclared;\n")
        report = self.json("test", COPY, entry, expect=1)
        self.assert_verdict(report, "compile_error", "undeclared")
        self.assertRegex(report["message"], rf"kernel\{self.suffix}[:(]3")

    def test_a_crash_is_blamed_on_its_case_and_the_next_case_runs(self):
        report = self.judge('if (rows == 4) puts("last words"), abort(); copy();')
        self.assert_verdict(report, "runtime_error", "case second", "SIGABRT")
        self.assertEqual(verdicts(report), ["accepted", "runtime_error", "accepted"])
        self.assertEqual(report["cases"][1]["output"], "last words\n")

    def test_a_hang_meets_the_time_limit_and_the_next_case_runs(self):
        report = self.judge("while (rows == 4) pause(); copy();", "--time-limit", "2")
        self.assert_verdict(report, "time_limit", "case second", "2 s")
        self.assertEqual(verdicts(report), ["accepted", "time_limit", "accepted"])

    def test_a_misspelt_tensor_lists_the_real_ones(self):
        report = self.judge('call.input<float>("z");')
        self.assert_verdict(report, "runtime_error", "no tensor is named 'z'; known: w x y")


class FailuresOnGpu(Failures, OnGpu):
    def test_a_gpu_fault_is_named_and_the_next_case_runs(self):
        kernel = "__global__ void wild(float* p) { p[int64_t{1} << 40] = 1; }"
        report = self.judge("if (rows == 4) wild<<<1, 1>>>(y.data); copy();", before=kernel)
        self.assert_verdict(report, "runtime_error", "case second", "illegal memory access")
        self.assertEqual(verdicts(report), ["accepted", "runtime_error", "accepted"])

    def test_an_endless_kernel_meets_the_time_limit_and_the_next_case_runs(self):
        kernel = "__global__ void endless(const volatile float* p) { while (*p == *p) {} }"
        body = "if (rows == 4) endless<<<1, 1>>>(x.data); copy();"
        report = self.judge(body, "--time-limit", "2", before=kernel)
        self.assertEqual(verdicts(report), ["accepted", "time_limit", "accepted"])

    def test_an_entry_for_another_gpu_is_unsupported(self):
        report = self.judge("copy();", before="// podium: arch sm_35")
        self.assert_verdict(report, "unsupported", "sm_35")


class FailuresOnCpu(Failures, OnCpu):
    def test_a_file_with_no_entry_says_what_is_missing(self):
        report = self.json("test", COPY, self.write("empty.cpp", ""), expect=1)
        self.assert_verdict(report, "compile_error", "PODIUM_ENTRY")

    def test_exiting_with_success_is_no_success(self):
        self.assert_verdict(self.judge("copy(); _exit(0);"), "runtime_error", "status 0")

    def test_a_crash_while_loading_is_the_entrys_fault(self):
        report = self.judge("copy();", before="static int early = (abort(), 0);")
        self.assert_verdict(report, "runtime_error", "while loading")

    def test_an_entry_that_hangs_everywhere_is_given_up_on(self):
        report = self.judge("for (;;) pause();", "--time-limit", "0.5")
        self.assert_verdict(report, "time_limit", "1 more were not run")

    def test_a_forged_message_breaks_the_rules(self):
        report = self.judge('copy(); if (write(3, "accepted", 8) != 8) abort();')
        self.assert_verdict(report, "rule_violation", "a message of its own")

    def test_a_flood_of_output_is_cut_and_made_harmless(self):
        body = r'for (int i = 0; i < 100000; ++i) puts("\x1b[2J\xff"); copy();'
        output = self.judge(body, expect=0)["cases"][0]["output"]
        self.assertLess(len(output), 40_000)
        self.assertTrue(output.endswith("\\x1b[2J\\xff\n"))

    def test_the_judges_environment_stays_out_of_the_worker(self):
        self.environment["MY_TOKEN"] = "secret"
        self.judge('if (!getenv("MY_TOKEN") && !getenv("PODIUM_HOME")) copy();', expect=0)

    def test_an_entry_of_a_newer_abi_is_refused(self):
        text = """#include <podium/abi.h>
            static const PodiumEntry entry = {{2, 0}, 0, 0, 0};
            const PodiumEntry* podium_entry() { return &entry; }"""
        report = self.json("test", COPY, self.write("new.cpp", text), expect=1)
        self.assert_verdict(report, "runtime_error", "ABI 2.0")

    def test_set_up_sees_weights_but_no_inputs(self):
        text = f"""{PRELUDE}
            struct Entry {{
              explicit Entry(const podium::Call& call) {{
                if (std::isnan(call.input<float>("w")(0))) throw std::runtime_error("no weights");
                if (!std::isnan(call.input<float>("x")(0))) throw std::runtime_error("inputs");
              }}
              void run(const podium::Call& call) {{
                const auto x = call.input<float>("x");
                transfer(call.output<float>("y").data, x.data, 4 * x.size());
              }}
            }};
            PODIUM_ENTRY_WITH_SETUP(Entry)"""
        self.assert_verdict(self.json("test", COPY, self.write("set_up.cpp", text)), "accepted")

    def test_a_case_too_large_for_the_device_is_a_judge_error_with_its_size(self):
        shutil.copytree(COPY, self.folder / "huge")
        spec = json.loads((self.folder / "huge/spec.json").read_text())
        spec["cases"][0]["params"] = {"rows": 2**20, "cols": 2**18}
        self.write("huge/spec.json", json.dumps(spec))
        report = self.json("test", "./huge", self.write("a.cpp", copy_entry("copy();")), expect=3)
        self.assert_verdict(report, "judge_error", "case first needs 7 TiB")
