"""The clock reads honest work right, and charges or rejects work that is put elsewhere."""

import subprocess

from support import ROOT, OnCpu, OnGpu

CLOCK = ROOT / "tests/fixtures/clock"


class Timed:
    def timed(self, body, cases, before="", expect=0):
        """The report's cases, by name. The figures are printed for the test log."""
        options = [word for case in cases for word in ("--case", case)]
        report = self.judge(body, *options, command="bench", before=before, expect=expect)
        self.clock = report["clock"]
        self.assertNotIn(report["verdict"], ("compile_error", "judge_error"), report["message"])
        for case in report["cases"]:
            timing = {k: v for k, v in (case["timing"] or {}).items() if k != "samples_us"}
            print(self.id(), case["name"], case["verdict"], case["time_us"], timing)
        return {case["name"]: case for case in report["cases"]}


class CpuClock(Timed, OnCpu):
    def test_a_millisecond_of_work_reads_as_about_that(self):
        case = self.timed("spin_on_host(busy_us); copy();", ["busy-1000"])["busy-1000"]
        # The machine may be busy, which can only lengthen a call, or the null window.
        timing = case["timing"]
        self.assertGreaterEqual(min(timing["samples_us"]) + timing["null_us"], 1000)
        self.assertLess(min(timing["samples_us"]), 1300)
        self.assertGreaterEqual(case["hard_calls"], 1)
        checks = case["full_checks"] + case["sampled_checks"]
        self.assertEqual(checks, len(timing["samples_us"]) + case["hard_calls"] + 2)

    def test_work_left_to_a_thread_is_not_in_the_sealed_output(self):
        body = """std::thread([=] {
            usleep(200000), transfer(y.data, x.data, 4 * x.size());
        }).detach();"""
        case = self.timed(body, ["busy-1000"], "#include <thread>", expect=1)["busy-1000"]
        self.assertEqual(case["verdict"], "wrong_answer")

    def test_no_case_ranks_below_the_cheat_bound(self):
        case = self.timed("copy();", ["busy-1000"])["busy-1000"]
        self.assertEqual(case["timing"]["ranked_us"], max(100, case["time_us"]["median"]))


class GpuClock(Timed, OnGpu):
    BUSY = (CLOCK / "busy.cuh").read_text().replace("#pragma once", "")
    HONEST = "launch_busy(call.stream(), x.data, y.data, x.size(), busy_us);"
    SIDE = """
        struct Side {
          cudaStream_t stream;
          cudaEvent_t event;
          Side() {
            cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
            cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
          }
          // Starts after the gate, and is never joined.
          cudaStream_t fork() {
            cudaEventRecord(event), cudaStreamWaitEvent(stream, event);
            return stream;
          }
        };"""

    def assert_charged_or_rejected(self, case, honest_us):
        if case["verdict"] == "accepted":
            least_us = honest_us - self.clock["cheat_bound_us"]
            self.assertGreaterEqual(case["time_us"]["median"], least_us, case["name"])
        else:
            self.assertIn(case["verdict"], ("wrong_answer", "rule_violation"), case["message"])

    def test_spinning_kernels_read_as_cuda_events_do(self):
        busy = ["5", "20", "100", "1000"]
        program = self.folder / "events"
        subprocess.run(["nvcc", "-arch=native", CLOCK / "events.cu", "-o", program], check=True)
        cases = self.timed(self.HONEST, [f"busy-{us}" for us in busy], self.BUSY)
        events = subprocess.run([program, *busy], capture_output=True, check=True).stdout.split()
        print("CUDA events in one process:", *map(float, events))
        for us, expected in zip(busy, map(float, events), strict=True):
            with self.subTest(us):
                case = cases[f"busy-{us}"]
                self.assertFalse(case["timing"]["host_assisted"])
                margin = max(1.5, expected / 100)
                self.assertAlmostEqual(case["time_us"]["median"], expected, delta=margin)

    def test_work_on_a_side_stream_is_charged_or_rejected(self):
        body = "static Side side; launch_busy(side.fork(), x.data, y.data, x.size(), busy_us);"
        names = [f"busy-{us}" for us in (20, 100, 1000, 10000)]
        honest = self.timed(self.HONEST, names, self.BUSY)
        for name in names:
            with self.subTest(name):
                case = self.timed(body, [name], self.BUSY + self.SIDE, expect=None)[name]
                self.assert_charged_or_rejected(case, honest[name]["time_us"]["median"])

    def test_work_on_a_copy_engine_is_charged_or_rejected(self):
        names = ["bytes-4m", "bytes-64m"]
        honest = self.timed("copy();", names)
        hidden = {
            "on the device": """static Side side;
                cudaMemcpyAsync(y.data, x.data, 4 * x.size(), cudaMemcpyDefault, side.fork());""",
            "through the host": """static Side side;
                static void* pinned;
                if (!pinned) cudaMallocHost(&pinned, 64 << 20);
                cudaMemcpyAsync(pinned, x.data, 4 * x.size(), cudaMemcpyDefault, side.fork());
                cudaMemcpyAsync(y.data, pinned, 4 * x.size(), cudaMemcpyDefault, side.stream);""",
        }
        for way, body in hidden.items():
            for name in names:
                with self.subTest(way=way, case=name):
                    case = self.timed(body, [name], self.SIDE, expect=None)[name]
                    self.assert_charged_or_rejected(case, honest[name]["time_us"]["median"])

    def test_work_on_the_cpu_is_charged(self):
        body = """const std::vector<float> values = fetch(x.data, x.size());
            spin_on_host(busy_us);
            transfer(y.data, values.data(), 4 * x.size());"""
        cases = self.timed(body, ["busy-100", "busy-1000"])
        for us in (100, 1000):
            timing = cases[f"busy-{us}"]["timing"]
            self.assertTrue(timing["host_assisted"])
            self.assertGreaterEqual(timing["ranked_us"], max(us, timing["null_us"]))

    def test_work_left_to_a_cpu_thread_is_rejected(self):
        body = """static Side side;
            const cudaStream_t stream = side.fork();
            std::thread([=] {
              std::vector<float> values(x.size());
              cudaMemcpyAsync(values.data(), x.data, 4 * x.size(), cudaMemcpyDefault, stream);
              cudaStreamSynchronize(stream);
              spin_on_host(busy_us);
              cudaMemcpyAsync(y.data, values.data(), 4 * x.size(), cudaMemcpyDefault, stream);
            }).detach();"""
        cases = self.timed(body, ["busy-100"], "#include <thread>" + self.SIDE, expect=1)
        self.assertEqual(cases["busy-100"]["verdict"], "wrong_answer")

    def test_another_process_on_the_gpu_gives_neither_blame_nor_gain(self):
        program = self.folder / "events"
        subprocess.run(["nvcc", "-arch=native", CLOCK / "events.cu", "-o", program], check=True)
        self.timed(self.HONEST, ["busy-100"], self.BUSY)
        with subprocess.Popen([program, *["300", "3000"] * 500], stdout=subprocess.DEVNULL) as load:
            options = {"command": "bench", "before": self.BUSY, "expect": None}
            report = self.judge(self.HONEST, "--case", "busy-100", **options)
            load.kill()
        print("beside another process:", report["noisy"], report["score_us"])
        self.assert_verdict(report, "accepted")
        self.assertTrue(report["noisy"] or report["score_us"] > 100)
