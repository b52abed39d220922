"""The commands, their exit codes and their JSON, as a user or a script meets them."""

import csv
import io
import json
import os
import pty
import shutil
import subprocess
from pathlib import Path

from support import COPY, PODIUM, OnCpu, OnGpu, copy_entry, doctor_check

HONEST = copy_entry("copy();")
SLOW = copy_entry("spin_on_host(30000); copy();")


class Running(OnCpu):
    def test_run_ranks_the_house_entries_and_writes_the_results(self):
        done = self.podium("run", "attention", "--device", "cpu", "--results", "new/folder")
        self.assertRegex(done.stdout, r"\n +1 +plain +house")
        ranking = json.loads((self.folder / "new/folder/attention.json").read_text())
        self.assertEqual((ranking["schema_version"], ranking["problem"]), (1, "attention"))
        self.assertEqual(ranking["device"]["kind"], "cpu")
        entry = ranking["entries"][0]
        self.assertEqual((entry["rank"], entry["name"], entry["verdict"]), (1, "plain", "accepted"))
        self.assertIsNone(entry["seed"])
        medians = [case["time_us"]["median"] for case in entry["cases"] if case["time_us"]]
        product = medians[0] * medians[1] * medians[2] * medians[3]
        self.assertAlmostEqual(entry["score_us"], product**0.25, delta=0.01)
        self.assertEqual(self.json("rank", "attention"), ranking)

    def test_an_installed_tree_works_after_it_is_moved(self):
        build = Path(PODIUM).parents[1]
        if not (build / "cmake_install.cmake").exists():
            self.skipTest("this podium is already installed")
        first, moved = self.folder / "first", self.folder / "moved $(here) é"
        subprocess.run(
            ["cmake", "--install", build, "--prefix", first], check=True, stdout=subprocess.DEVNULL
        )
        first.rename(moved)
        files = [path for path in moved.rglob("*") if not path.is_dir()]
        self.assertTrue(all(moved in path.resolve().parents for path in files))
        if "-fsanitize" not in (build / "CMakeCache.txt").read_text():
            self.assertLess(sum(path.stat().st_size for path in files), 64 << 20)
        self.environment["PODIUM_HOME"] = str(self.folder / "new home")
        self.podium("init", "attention", "-o", "a.cpp", program=moved / "bin/podium")
        self.podium("test", "attention", "a.cpp", "--case", "odd-65", program=moved / "bin/podium")


class RunningOnGpu(OnGpu):
    def test_the_cuda_starter_is_accepted(self):
        self.podium("init", "attention", "--lang", "cuda", "-o", "a.cu")
        report = self.json("test", "attention", "a.cu")
        self.assertEqual((report["verdict"], report["device"]["kind"]), ("accepted", "cuda"))

    def test_a_hostile_file_name_never_reaches_nvccs_shell(self):
        name = self.write('a "$(touch made)" `b`.CU', HONEST)
        self.assert_verdict(self.json("test", COPY, name), "accepted")


class Boards(OnCpu):
    def submit(self, text, *options, expect=0):
        return self.podium("submit", COPY, self.write("entry.cpp", text), *options, expect=expect)

    def test_submissions_are_ranked_fastest_first_and_rejected_ones_are_not(self):
        self.assertIn("rank 1 of 1", self.submit(SLOW, "--name", "slow").stdout)
        self.assertIn("rank 1 of 2", self.submit(HONEST, "--name", "fast").stdout)
        self.submit(copy_entry(""), "--name", "wrong", expect=1)
        ranking = json.loads(self.podium("rank", "copy", "--format", "json").stdout)
        rows = [(entry["rank"], entry["name"], entry["user"]) for entry in ranking["entries"]]
        self.assertEqual(rows, [(1, "fast", "tester"), (2, "slow", "tester")])

    def test_names_stay_text_in_every_format(self):
        name = '=1+1|<b>"é",\'); DROP TABLE submissions; --'
        self.submit(HONEST, "--name", name)
        self.assertEqual(self.json("rank")["entries"][0]["name"], name)
        rows = list(csv.DictReader(io.StringIO(self.podium("rank", "--format", "csv").stdout)))
        self.assertEqual([row["name"] for row in rows], ["'" + name])
        self.assertIn(r"=1+1\|\<b\>", self.podium("rank", "--format", "markdown").stdout)

    def test_an_empty_board_is_still_a_ranking(self):
        self.assertEqual(self.json("rank", "attention")["entries"], [])

    def test_many_submissions_at_once_are_all_kept(self):
        self.write("entry.cpp", HONEST)
        running = [self.start("submit", COPY, "entry.cpp", "--name", f"n{i}") for i in range(8)]
        for process in running:
            output = "".join(process.communicate())
            self.assertEqual(process.returncode, 0, output)
        self.assertEqual(len(self.json("rank", "copy")["entries"]), 8)

    def test_a_damaged_store_is_reported_and_left_alone(self):
        store = self.home / "store.sqlite3"
        store.write_text("not a database, but someone's notes\n" * 9)
        self.assertIn("store.sqlite3", self.submit(HONEST, expect=3).stderr)
        self.assertEqual(store.read_text(), "not a database, but someone's notes\n" * 9)


class Entries(OnCpu):
    def test_the_starter_is_accepted_and_init_overwrites_nothing(self):
        self.podium("init", "attention", "--lang", "cpp", "-o", "new/a.cpp")
        self.assert_verdict(self.json("test", "attention", "new/a.cpp"), "accepted")
        self.write("mine.cpp", "my work")
        self.podium("init", "attention", "-o", "mine.cpp", expect=2)
        self.assertEqual((self.folder / "mine.cpp").read_text(), "my work")

    def test_files_as_people_save_them_are_accepted(self):
        text = "// podium: flags -DWORKS=1\n" + copy_entry("if (WORKS) copy();")
        windows = text.replace("\n", "\r\n")
        for name, content in {
            "with mark.CPP": windows.encode("utf-8-sig"),
            "utf-16 é.cc": windows.encode("utf-16"),
        }.items():
            with self.subTest(name):
                self.assert_verdict(self.json("test", COPY, self.write(name, content)), "accepted")

    def test_a_folder_is_one_entry_and_an_edited_header_is_compiled_again(self):
        self.write("mine/main.cpp", copy_entry("if (works()) copy();", "bool works();"))
        self.write("mine/other.cpp", '#include "deep/flag.h"\nbool works() { return kFlag; }')
        self.write("mine/deep/flag.h", "constexpr bool kFlag = true;")
        self.write("mine/notes.txt", "not code")
        self.assertEqual(self.json("test", COPY, "mine/")["name"], "mine")
        self.write("mine/deep/flag.h", "constexpr bool kFlag = false;")
        self.assert_verdict(self.json("test", COPY, "mine", expect=1), "wrong_answer")

    def test_an_unchanged_entry_is_not_compiled_again(self):
        self.environment["PODIUM_HOME"] = str(self.folder / "fresh")
        cache = self.folder / "fresh/cache"
        self.podium("test", COPY, self.write("a.cpp", HONEST))
        before = {path: path.stat().st_ino for path in cache.glob("*.so")}
        self.podium("test", COPY, self.write("elsewhere/a.cpp", HONEST))
        self.assertEqual({path: path.stat().st_ino for path in cache.glob("*.so")}, before)
        self.assertEqual(len(before), 2)  # The problem and the entry.

    def test_several_entries_give_an_array_and_the_worst_exit_code(self):
        entries = self.write("a.cpp", HONEST), self.write("b.cpp", copy_entry(""))
        reports = self.json("bench", COPY, *entries, expect=1)
        self.assertEqual([report["verdict"] for report in reports], ["accepted", "wrong_answer"])
        self.assertEqual(self.json("rank"), [])

    def test_a_cuda_entry_on_the_cpu_is_unsupported(self):
        report = self.json("test", COPY, self.write("a.cu", HONEST), "--device", "cpu", expect=1)
        self.assert_verdict(report, "unsupported", "cuda")

    def test_with_no_gpu_asking_for_one_is_the_machines_fault(self):
        self.environment["CUDA_VISIBLE_DEVICES"] = "-1"
        self.assert_verdict(
            self.json("test", COPY, self.write("a.cu", ""), expect=1), "unsupported"
        )
        self.podium("run", "--device", "cuda", expect=3)


class Usage(OnCpu):
    def test_each_mistake_exits_2_and_names_its_cause(self):
        self.write("a.cpp", HONEST)
        self.write("a.txt", "")
        self.write("big.cpp", b" " * (9 << 20))
        (self.folder / "empty").mkdir()
        os.mkfifo(self.folder / "pipe.cpp")
        for arguments, phrase in [
            (["tset"], "did you mean 'test'?"),
            (["problem", "chek"], "did you mean 'check'?"),
            (["show", "atention"], "did you mean 'attention'?"),
            (["rank", "atention"], "did you mean 'attention'?"),
            (["test", COPY], "entry is required"),
            (["test", COPY, "missing.cpp"], "missing.cpp"),
            (["test", COPY, "a.txt"], "expected a .cpp"),
            (["test", COPY, "empty"], "has no .cpp"),
            (["test", COPY, "big.cpp"], "limit of 8 MiB"),
            (["test", COPY, "pipe.cpp"], "not a regular file"),
            (["test", COPY, "a.cpp", "--case", "secnd"], "did you mean 'second'?"),
            (["test", COPY, "a.cpp", "--case", "busy-5"], "does not run on the cpu"),
            (["test", COPY, "a.cpp", "--seed", "-1"], "--seed"),
            (["test", COPY, "a.cpp", "--time-limit", "nan"], "--time-limit"),
            (["test", COPY, "a.cpp", "--device", "cuda:x"], "--device"),
            (["test", COPY, "a.cpp", "--json", "a.txt/report.json"], "a.txt"),
            (["submit", COPY, "a.cpp", "--name", "two\nlines"], "--name"),
            (["submit", COPY, "a.cpp", "--user", "house"], "--user"),
            (["run", "attention", "--device", "cpu", "--results", "a.txt"], "a.txt"),
            (["rank", "--format", "xml"], "xml"),
            (["init", "attention", "--lang", "cuda", "-o", "b.cpp"], ".cu"),
        ]:
            with self.subTest(arguments):
                done = self.podium(*arguments, expect=2)
                self.assertIn(phrase, done.stderr)
                self.assertEqual(done.stdout, "")

    def test_problems_show_and_doctor_describe_the_machine(self):
        self.assertIn("attention", [problem["name"] for problem in self.json("problems")])
        shown = self.podium("show", "attention").stdout
        self.assertIn("softmax", shown)
        self.assertRegex(shown, r"d128-n4096 +cuda +extended +549\.756")
        checks = {check["name"]: check["ok"] for check in self.json("doctor")["checks"]}
        self.assertTrue(checks["cpu"] and checks["store"])
        self.podium("doctor", "--device", "cuda", expect=0 if doctor_check("cuda")["ok"] else 3)

    def test_the_problem_path_adds_problems(self):
        shutil.copytree(COPY, self.folder / "mine/anything")
        self.environment["PODIUM_PROBLEM_PATH"] = f"/nowhere:{self.folder / 'mine'}"
        self.assertEqual(self.json("show", "copy")["name"], "copy")

    def test_progress_appears_only_on_a_terminal(self):
        arguments = "test", COPY, self.write("a.cpp", HONEST)
        self.assertEqual(self.podium(*arguments).stderr, "")
        self.environment["TERM"] = "xterm"
        ours, theirs = pty.openpty()
        with self.start(*arguments, stderr=theirs) as process:
            process.communicate()
        self.assertIn(b"checking second (2 of 3)", os.read(ours, 1 << 16))
        os.close(ours)
        os.close(theirs)
