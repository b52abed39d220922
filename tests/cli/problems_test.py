"""Every shipped problem passes its own audit, and a new one can be written with no rebuild."""

import functools

from support import ROOT, OnCpu, OnGpu

SHIPPED = sorted(path.parent.name for path in ROOT.glob("problems/*/spec.json"))


def for_each_problem(method):
    """A class decorator that makes one test of `method` for each shipped problem."""

    def decorate(cls):
        for name in SHIPPED:
            setattr(cls, f"test_{name}_{method.__name__}", functools.partialmethod(method, name))
        return cls

    return decorate


def passes_right_answers_and_fails_six_mutants(self, problem):
    margins = self.json("problem", "check", problem, "--device", self.device)["margins"]
    names = [margin["name"] for margin in margins]
    self.assertIn("entry plain" if self.device == "cpu" else "entry library", names)
    self.assertIn("starter", names)
    self.assertGreaterEqual(sum(not margin["honest"] for margin in margins), 6)
    for margin in margins:
        print(problem, margin["name"], margin["honest"], margin["worst_share"], sep=" | ")


def draws_the_same_bits_on_both_devices(self, problem):
    shared = [case for case in self.json("show", problem)["cases"] if len(case["devices"]) == 2]
    options = [word for case in shared for word in ("--case", case["name"])]
    cpu, gpu = (
        self.json("problem", "check", problem, *options, "--device", device, expect=None)
        for device in ("cpu", "cuda")
    )
    self.assertGreater(len(cpu["input_hashes"]), 2)
    self.assertEqual(cpu["input_hashes"], gpu["input_hashes"])


@for_each_problem(passes_right_answers_and_fails_six_mutants)
class Audits:
    def test_a_new_problem_works_as_written(self):
        self.podium("problem", "new", "Row Softmax")
        audit = self.json("problem", "check", "./Row Softmax", "--device", self.device)
        self.assertEqual((audit["problem"], audit["passed"]), ("Row_Softmax", True))
        self.podium("init", "./Row Softmax", "-o", "a" + self.suffix)
        self.assertIn(
            "rank 1 of 1", self.podium("submit", "./Row Softmax", "a" + self.suffix).stdout
        )


class AuditsOnCpu(Audits, OnCpu):
    pass


@for_each_problem(draws_the_same_bits_on_both_devices)
class AuditsOnGpu(Audits, OnGpu):
    pass


class FaultyProblems(OnCpu):
    def edited(self, file, old, new):
        self.podium("problem", "new", "mine")
        text = (self.folder / "mine" / file).read_text()
        self.assertIn(old, text)
        self.write(f"mine/{file}", text.replace(old, new))
        return "problem", "check", "./mine", "--device", "cpu"

    def unexpected(self, audit):
        return [margin["name"] for margin in audit["margins"] if not margin["as_expected"]]

    def test_a_loose_tolerance_lets_a_mutant_through(self):
        audit = self.json(*self.edited("spec.json", "1e-5", "1e-2"), expect=1)
        self.assertEqual(self.unexpected(audit), ["half precision"])

    def test_a_tight_tolerance_fails_an_honest_control(self):
        audit = self.json(*self.edited("spec.json", "1e-5", "2e-7"), expect=1)
        self.assertEqual(self.unexpected(audit), ["starter"])

    def test_a_generator_that_ignores_the_seed_is_found(self):
        drift = 'static int calls = 0; ref::fill_normal<float>(task, "x", ++calls + '
        check = self.edited("problem.cpp", 'ref::fill_normal<float>(task, "x", ', drift)
        self.assertIn("odd: one seed gave two inputs", self.json(*check, expect=1)["seed_faults"])

    def test_code_that_does_not_compile_is_a_bad_file(self):
        done = self.podium(*self.edited("problem.cpp", "void make_inputs", "viod make"), expect=2)
        self.assertIn("problem.cpp does not compile", done.stderr)

    def test_a_reference_that_is_not_finite_is_never_the_entrys_fault(self):
        self.edited("reference.h", "/ total", "/ (total - total)")
        report = self.json("test", "./mine", "mine/starters/starter.cpp", expect=3)
        self.assert_verdict(report, "judge_error", "the reference is not finite")

    def test_new_refuses_a_folder_that_holds_work(self):
        self.write("mine/spec.json", "my work")
        self.podium("problem", "new", "mine", expect=2)
        self.assertEqual((self.folder / "mine/spec.json").read_text(), "my work")
