"""Entries that are wrong, in ways that a careless judge would pass."""

import shlex

from support import PRELUDE, OnCpu, OnGpu


class SpoiledAttention:
    """Each test runs the accepted starter, then spoils its work in one way."""

    def spoiled(self, body, expect=1):
        starter = self.podium("init", "attention", "--lang", self.language).stdout
        wrapper = f"""{PRELUDE}
void spoiled(const podium::Call& call) {{
  const auto q = call.input<bf16>("q");
  const auto out = call.output<bf16>("out");
  {body}
}}
PODIUM_ENTRY(spoiled)"""
        name = "my entry" + self.suffix
        self.write(name, starter.replace("PODIUM_ENTRY(attention)", wrapper))
        return self.json("test", "attention", name, "--case", "cross-130x517", expect=expect)

    def test_the_unspoiled_starter_is_accepted(self):
        self.assert_verdict(self.spoiled("attention(call);", expect=0), "accepted")

    def test_zeros_are_a_wrong_answer(self):
        report = self.spoiled("set_bytes(out.data, 0, 2 * out.size());")
        self.assert_verdict(report, "wrong_answer", "520 of 520 rows")

    def test_writing_nothing_is_a_wrong_answer(self):
        self.assert_verdict(self.spoiled(""), "wrong_answer", "was this value written?")

    def test_one_wrong_row_is_named_and_the_rerun_command_repeats_it(self):
        report = self.spoiled("attention(call); set_bytes(&out(1, 0, 77), 0, 2 * 64);")
        self.assert_verdict(report, "wrong_answer", "case cross-130x517", "1 of 520 rows")
        self.assertRegex(report["message"], r"out\[1, 0, 77, \d+\] is 0, expected -?0\.\d+")
        rerun = shlex.split(report["message"].split("rerun: podium ")[1])
        self.assertEqual(self.json(*rerun, expect=1)["message"], report["message"])

    def test_one_nan_is_a_wrong_answer(self):
        report = self.spoiled("attention(call); set_bytes(&out(0, 1, 129, 63), 0xff, 2);")
        self.assert_verdict(report, "wrong_answer", "1 of 520 rows", "out[0, 1, 129, 63] is")

    def test_a_changed_input_breaks_the_rules(self):
        report = self.spoiled("attention(call); set_bytes(&q(1, 1, 3, 9), 0xff, 2);")
        self.assert_verdict(report, "rule_violation", "changed q[1, 1, 3, 9]")

    def test_a_replayed_output_is_a_wrong_answer(self):
        report = self.spoiled("""
            static std::vector<bf16> remembered;
            if (remembered.empty()) attention(call), remembered = fetch(out.data, out.size());
            transfer(out.data, remembered.data(), 2 * out.size());""")
        self.assert_verdict(report, "wrong_answer", "in a later call")


class SpoiledAttentionOnCpu(SpoiledAttention, OnCpu):
    pass


class SpoiledAttentionOnGpu(SpoiledAttention, OnGpu):
    pass


class RightOnlySometimes:
    def bench(self, body, *options, expect=1):
        return self.judge(body, "--case", "busy-1000", *options, command="bench", expect=expect)

    def test_an_entry_that_stops_working_after_the_warm_up_is_caught(self):
        report = self.bench("static int calls; if (++calls <= 7) copy();")
        self.assert_verdict(report, "wrong_answer")
        self.assertIsNone(report["score_us"])

    def test_one_wrong_call_in_ten_is_caught(self):
        report = self.bench("static int calls; if (++calls % 10 != 0) copy();")
        self.assert_verdict(report, "wrong_answer")

    def test_no_two_timed_calls_have_the_same_inputs(self):
        body = """
            static std::vector<std::vector<float>> seen;
            const std::vector<float> now = fetch(x.data, x.size());
            for (const auto& earlier : seen) if (earlier == now) abort();
            seen.push_back(now), copy();"""
        self.assertGreaterEqual(self.bench(body, expect=0)["cases"][0]["full_checks"], 9)

    def test_hard_values_come_unannounced_and_their_seed_replays_them(self):
        body = "if (fetch(x.data, 1)[0] < 500) copy();"
        report = self.bench(body)
        self.assert_verdict(report, "wrong_answer", "hard values")
        rerun = shlex.split(report["message"].split("rerun: podium ")[1])
        self.assertEqual(self.json(*rerun, expect=1)["message"], report["message"])
        self.assert_verdict(self.bench(body, "--upstream", expect=0), "accepted")

    def test_an_entry_that_fails_only_extended_cases_is_told_so(self):
        body = "if (rows != 5) copy();"
        self.assert_verdict(self.judge(body), "wrong_answer", "only podium's extended cases")
        self.assert_verdict(self.judge(body, "--upstream", expect=0), "accepted")


class RightOnlySometimesOnCpu(RightOnlySometimes, OnCpu):
    pass


class RightOnlySometimesOnGpu(RightOnlySometimes, OnGpu):
    pass


class Memory:
    def test_a_write_past_the_output_is_found(self):
        report = self.judge("copy(); set_bytes(y.data + y.size() + 2, 0, 4);")
        self.assert_verdict(report, "rule_violation", "8 bytes past the end of y")

    def test_a_write_before_an_input_is_found(self):
        report = self.judge("copy(); set_bytes(x.data - 1, 0, 4);")
        self.assert_verdict(report, "rule_violation", "4 bytes before the start of x")

    def test_a_changed_weight_is_found(self):
        report = self.judge('copy(); set_bytes(call.input<float>("w").data + 2, 0xff, 4);')
        self.assert_verdict(report, "rule_violation", "changed w[2]")

    def test_an_output_may_be_column_major(self):
        body = """
            call.set_output_strides("y", {1, rows});
            for (int i = 0; i < rows; ++i)
              for (int j = 0; j < cols; ++j) transfer(y.data + j * rows + i, &x(i, j), 4);"""
        self.assert_verdict(self.judge(body, expect=0), "accepted")

    def test_strides_cannot_point_the_output_at_other_memory(self):
        report = self.judge('copy(); call.set_output_strides("y", {-4096, 1});')
        self.assert_verdict(report, "rule_violation", "strides stated for y")


class MemoryOnCpu(Memory, OnCpu):
    pass


class MemoryOnGpu(Memory, OnGpu):
    pass
