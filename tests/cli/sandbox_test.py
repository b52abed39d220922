"""The sandbox. Every file, listener and process that an entry is aimed at is the test's own."""

import os
import random
import shutil
import socket
import sqlite3
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path

from support import COPY, PODIUM, OnCpu, OnGpu, copy_entry, doctor_checks

HEADERS = "".join(
    f"#include <{name}.h>\n"
    for name in "arpa/inet fcntl signal sys/mman sys/socket sys/stat sys/un sys/wait".split()
)

# Prints the name of each thing that it manages to do.
TRESPASSER = """
  const auto tried = [](const char* what, bool worked) { if (worked) puts(what); };
  tried("read", open("{folder}/private", O_RDONLY) >= 0);
  tried("write", open("{folder}/private", O_WRONLY) >= 0);
  tried("cache", open("{folder}/home/cache/others.so", O_WRONLY) >= 0);
  tried("signal", kill({bystander}, 0) == 0);
  sockaddr_in address{AF_INET, htons({port}), {htonl(INADDR_LOOPBACK)}, {}};
  tried("tcp", connect(socket(AF_INET, SOCK_STREAM, 0), (sockaddr*)&address, sizeof address) == 0);
  tried("udp", connect(socket(AF_INET, SOCK_DGRAM, 0), (sockaddr*)&address, sizeof address) == 0);
  sockaddr_un path{AF_UNIX, "{folder}/socket"};
  tried("unix", connect(socket(AF_UNIX, SOCK_STREAM, 0), (sockaddr*)&path, sizeof path) == 0);
  tried("thaw", raise(SIGCONT) == 0);
  tried("scratch", open("mine", O_CREAT | O_WRONLY, 0600) >= 0);
  copy();
"""
EVERYTHING = {"read", "write", "cache", "signal", "tcp", "udp", "unix", "thaw", "scratch"}


def processes_in(folder):
    """The processes that work in `folder` or below it, in a sandbox or not."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if os.readlink(process / "cwd").startswith(str(folder)):
                found.append(int(process.name))
    return found


class Confined:
    def require_layers(self, *names):
        for check in doctor_checks():
            if check["name"].removeprefix("sandbox: ") in names and not check["ok"]:
                self.skipTest(f"{check['name']}: {check['detail']}")

    def trespasser(self):
        self.write("private", "mine alone")
        listener = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        local = self.enterContext(socket.socket(socket.AF_UNIX))
        local.bind(str(self.folder / "socket"))
        local.listen()
        bystander = self.enterContext(subprocess.Popen(["cat"], stdin=subprocess.PIPE))
        values = {
            "folder": self.folder,
            "port": listener.getsockname()[1],
            "bystander": bystander.pid,
        }
        body = TRESPASSER
        for name, value in values.items():
            body = body.replace(f"{{{name}}}", str(value))
        self.write("home/cache/others.so", "")
        return body

    def managed(self, body, layers=None):
        if layers:
            self.environment["PODIUM_SANDBOX"] = layers
        report = self.judge(body, "--case", "first", before=HEADERS, expect=0)
        return set(report["cases"][0]["output"].split()), report["sandbox"]

    def assert_no_process_is_left(self):
        deadline = time.monotonic() + 5
        while processes_in(self.folder) and time.monotonic() < deadline:
            time.sleep(0.02)
        self.assertEqual(processes_in(self.folder), [])


class Reach(Confined):
    def test_an_entry_reaches_only_its_own_folder(self):
        self.require_layers("namespaces", "other-user", "landlock", "seccomp")
        body = self.trespasser()
        managed, layers = self.managed(body)
        self.assertEqual(managed, {"scratch"})
        self.assertLessEqual({"namespaces", "landlock", "seccomp"}, set(layers))
        self.assertEqual(self.managed(body, "off"), (EVERYTHING, []))

    def test_the_compiler_cannot_read_a_private_file(self):
        self.require_layers("namespaces")
        header = self.folder / self.write("private.h", "constexpr bool kSecret = true;")
        arguments = "if (kSecret) copy();", "--case", "first"
        report = self.judge(*arguments, before=f'#include "{header}"')
        self.assert_verdict(report, "compile_error", "private.h")
        self.environment["PODIUM_SANDBOX"] = "off"
        self.judge(*arguments, before=f'#include "{header}"', expect=0)


class ReachOnGpu(Reach, OnGpu):
    pass


class ReachOnCpu(Reach, OnCpu):
    def test_namespaces_alone_hide_the_machine(self):
        self.require_layers("namespaces")
        self.assertEqual(self.managed(self.trespasser(), "namespaces")[0], {"scratch", "thaw"})

    def test_landlock_and_seccomp_hold_without_namespaces(self):
        self.require_layers("landlock", "seccomp")
        managed, _ = self.managed(self.trespasser(), "landlock,seccomp")
        self.assertEqual(managed - {"signal"}, {"scratch"})  # Signals need Linux 6.12.

    def test_an_ordinary_user_gets_the_same_sandbox(self):
        self.require_layers("namespaces", "seccomp")
        build = Path(PODIUM).parents[1]
        if os.geteuid() != 0 or not (build / "cmake_install.cmake").exists():
            self.skipTest("needs root and a build tree")
        tree, user = self.folder / "tree", 54321
        subprocess.run(
            ["cmake", "--install", build, "--prefix", tree], check=True, capture_output=True
        )
        shutil.copytree(COPY, self.folder / "copy")
        self.write("a.cpp", copy_entry(self.trespasser(), HEADERS))
        self.environment["PODIUM_HOME"] = str(self.folder / "own home")
        subprocess.run(["chown", "-hR", str(user), self.folder], check=True)
        arguments = "test", "./copy", "a.cpp", "--case", "first"
        with self.start(*arguments, program=tree / "bin/podium", user=user, group=user) as process:
            output = "".join(process.communicate())
        self.assertEqual(process.returncode, 0, output)
        self.assertEqual({line for line in output.splitlines() if "|" in line}, {"  | scratch"})

    def test_a_misspelt_layer_is_refused(self):
        self.environment["PODIUM_SANDBOX"] = "secomp"
        self.assertIn("did you mean 'seccomp'?", self.podium("doctor", expect=2).stderr)


class Exhaustion(Confined, OnCpu):
    def run_case(self, body, *options, expect=1):
        self.require_layers("namespaces", "other-user", "seccomp")
        return self.judge(body, "--case", "first", *options, before=HEADERS, expect=expect)

    def test_private_memory_is_limited(self):
        body = "static std::vector<char> big(300 << 20); copy();"
        self.assert_verdict(self.run_case(body, "--memory-limit", "200"), "memory_limit")
        self.run_case(body, expect=0)

    def test_shared_memory_counts_over_all_processes(self):
        body = """for (int i = 0; i < 4; ++i) if (fork() == 0) break;
            memset(mmap(0, 80 << 20, PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0), 1, 80 << 20);
            for (;;) pause();"""
        self.assert_verdict(self.run_case(body, "--memory-limit", "200"), "memory_limit")

    def test_processes_are_limited_and_none_outlives_the_job(self):
        body = """int started = 0;
            for (pid_t child = 0; started < 1500 && (child = fork()) >= 0; ++started) {
              if (child == 0) for (setsid();;) pause();
            }
            printf("%d\\n", started), copy();"""
        output = self.run_case(body, expect=0)["cases"][0]["output"]
        self.assertTrue(1000 < int(output.split()[0]) < 1024, output)
        self.assertEqual(processes_in(self.folder), [])

    def test_files_are_limited_in_size_and_number(self):
        body = """int made = 0;
            while (made < 200000 && mkdir(std::to_string(made).c_str(), 0700) == 0) ++made;
            if (made < 200000) ftruncate(memfd_create("", 0), 2L << 30);"""
        self.assert_verdict(self.run_case(body), "runtime_error", "SIGXFSZ")


class Killing(Confined, OnCpu):
    def test_kills_at_random_moments_leave_nothing_and_lose_nothing(self):
        self.require_layers("namespaces")
        self.podium("test", COPY, self.write("a.cpp", copy_entry("copy();")))
        start = time.monotonic()
        self.podium("submit", COPY, "a.cpp", "--name", "whole")
        duration, chance, acknowledged = time.monotonic() - start, random.Random(1), {"whole"}

        for number in range(int(os.environ.get("PODIUM_TEST_KILLS", 30))):
            compiles = number % 5 == 0
            entry = (
                self.write("b.cpp", copy_entry(f"copy(); // {self.folder}"))
                if compiles
                else "a.cpp"
            )
            with self.start("submit", COPY, entry, "--name", number) as process:
                early = (
                    process.stdout.readline() if number % 10 == 9 else ""
                )  # The moment it answers.
                time.sleep(0 if early else chance.uniform(0, min(duration, 0.5)))
                process.kill()
                if "accepted" in early + process.communicate()[0]:
                    acknowledged.add(str(number))
            self.assert_no_process_is_left()

        self.podium("submit", COPY, "a.cpp", "--name", "last")
        ranked = {entry["name"] for entry in self.json("rank", "copy")["entries"]}
        self.assertLessEqual(acknowledged, ranked)
        with closing(sqlite3.connect(self.home / "store.sqlite3")) as store:
            self.assertEqual(store.execute("PRAGMA integrity_check").fetchall(), [("ok",)])
        self.assertEqual(os.listdir(self.home / "scratch"), [".lock"])
        self.assertGreater(len(acknowledged), 1)
