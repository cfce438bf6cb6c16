"""iskra run, on one host."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from harness import BUILD, ProgramTest, command, descendants, main, wait_for

PROBE = BUILD / "bin" / "probe"


class Launch(ProgramTest):
    def run_job(self, *arguments, **environment):
        return self.launch("iskra", "run", *arguments, **environment)

    def test_arguments_arrive_untouched(self):
        words = [":", "--mca", "a", "b", "-np", "", " a b ", '"q"', "$HOME", "*", "--", "[x,y]"]
        words += ["--ranks", "--help", "é\n", "-am", "+"]
        echo = "import json, sys; print(json.dumps(sys.argv[1:]))"
        result = self.run_job("--ranks", 1, "--", sys.executable, "-c", echo, *words)
        self.assertEqual(json.loads(result.stdout), words)

    def test_needs_no_settings_for_root_or_many_ranks(self):
        plain = {name: value for name, value in os.environ.items() if "OMPI" not in name}
        for ranks in (1, 2, 3, 5):
            words = command("iskra", "run", "--ranks", ranks, "--", PROBE, "count")
            result = subprocess.run(words, env=plain, capture_output=True, timeout=60)
            self.assertEqual((result.returncode, result.stdout, result.stderr), (0, b"10\n", b""))

    def test_the_jobs_own_failure_is_not_retried(self):
        options = "--ranks", 3, "--restarts", 2, "--"
        self.assert_fails(self.run_job(*options, PROBE, "one-rank-throws"), "bad reading 937")
        result = self.run_job(*options, "sh", "-c", "exit 7")
        self.assertEqual((result.returncode, result.stderr), (7, ""))

    def test_restarts_run_out(self):
        result = self.run_job("--ranks", 2, "--restarts", 1, "--", PROBE, "crash")
        self.assertEqual(result.returncode, 75)
        self.assertEqual(result.stderr.count("starting again"), 1)
        self.assertRegex(result.stderr, r"error: rank \d on host \S+ ended by signal 9")

    def test_a_frozen_rank_is_noticed_and_a_busy_one_is_not(self):
        options = "run", "--ranks", 2, "--timeout", 1, "--restarts", 1, "--", PROBE, "busy"
        self.assertEqual(self.launch("iskra", *options).stderr, "")
        job = self.start("iskra", *options)
        os.kill(wait_for(lambda: descendants(job.pid, "probe"), "a rank")[0], signal.SIGSTOP)
        output, errors = job.communicate(timeout=60)
        self.assertEqual((job.returncode, output), (0, "10\n"))
        self.assertIn("has not answered for 1 seconds; starting again", errors)

    def test_a_slow_reader_is_no_loss(self):
        script = "head -c 3000000 /dev/zero"
        job = self.start("iskra", "run", "--ranks", 1, "--timeout", 1, "--", "sh", "-c", script)
        self.assertRaises(subprocess.TimeoutExpired, job.wait, timeout=2.5)
        output, errors = job.communicate(timeout=60)
        self.assertEqual((job.returncode, len(output), errors), (0, 3_000_000, ""))

    def test_an_interrupt_ends_every_rank(self):
        job = self.start("iskra", "run", "--ranks", 2, "--restarts", 3, "--", "sleep", 100)
        wait_for(lambda: len(descendants(job.pid, "sleep")) == 2, "the ranks")
        ranks = descendants(job.pid, "sleep")
        job.send_signal(signal.SIGINT)
        self.assertEqual(job.wait(timeout=30), -signal.SIGINT)
        self.assertEqual([rank for rank in ranks if Path(f"/proc/{rank}/cwd").exists()], [])

    def test_mistakes(self):
        self.assert_fails(self.run_job(), "no program")
        self.assert_fails(self.run_job("--ranks", 3, "--", "./absent"), "./absent on host")
        self.assert_fails(self.run_job("--ranks", 0, "--", "true"), "--ranks")
        self.assert_fails(self.run_job("--hostfile", "none", "--", "true"), "cannot open none")
        self.write("file", "")
        self.assert_fails(
            self.run_job("--checkpoints", "file/ck", "--", PROBE, "count"), "on host", "file/ck"
        )


class HostFiles(ProgramTest):
    def ranks_for(self, text):
        # The stand-in for ssh reaches no host.
        self.write("hosts", text)
        words = "run", "--hostfile", "hosts", "--", "echo", "here"
        return self.launch("iskra", *words, OMPI_MCA_plm_rsh_agent="false")

    def test_as_people_write_them(self):
        for text in (
            "localhost slots=3",
            "\ufeff# ours\r\n\r\n  localhost\tSlots = 3 max_slots=8 # big\r\n",
            "localhost:3\n",
            "localhost\nlocalhost\nlocalhost\n",
        ):
            self.assertEqual(self.ranks_for(text).stdout, "here\n" * 3, text)

    def test_a_host_that_does_not_answer_is_left_out(self):
        result = self.ranks_for("gone.invalid slots=4\nlocalhost slots=1\n")
        self.assertEqual(result.stdout, "here\n")
        self.assertIn("host gone.invalid does not answer", result.stderr)
        self.assert_fails(self.ranks_for("gone.invalid\n"), "none of the hosts answers")

    def test_mistakes(self):
        for line in ("localhost slots=many", "localhost slots=0", "a,b", "-v", "a b"):
            self.assert_fails(self.ranks_for(f"# ours\n{line}\n"), "hosts, line 2")
        self.assert_fails(self.ranks_for("# none\n"), "names no hosts")


class UnequalHosts(ProgramTest):
    """Two working folders stand for two hosts."""

    def on_both(self, *arguments, programs=(PROBE, PROBE), **environment):
        words = ["mpirun", "--quiet"]
        for name, program in zip("ab", programs, strict=True):
            (self.folder / name).mkdir(exist_ok=True)
            words += ["-np", "1", "-wdir", self.folder / name, program, *arguments, ":"]
        return subprocess.run(
            words[:-1], env=os.environ | environment, capture_output=True, text=True, timeout=60
        )

    def test_inputs(self):
        def describe():
            return self.on_both("describe", "t.csv", programs=[BUILD / "bin" / "iskra"] * 2)

        self.assert_fails(describe(), "on host", "cannot open t.csv")
        self.write("a/t.csv", "x\n1\n")
        self.assert_fails(describe(), "the input t.csv on host", "(rank 1) is missing")
        self.write("b/t.csv", "x\n2\n")
        self.assert_fails(describe(), "the input t.csv on host", "(rank 1) differs")
        self.write("b/t.csv", "x\n1\n")
        self.assertEqual(describe().returncode, 0)

    def test_programs(self):
        copy = Path(shutil.copy(PROBE, self.folder))
        self.assertEqual(self.on_both("count", programs=(PROBE, copy)).stdout, "10\n")
        copy.write_bytes(copy.read_bytes()[:-1] + b"\1")
        self.assert_fails(
            self.on_both("count", programs=(PROBE, copy)), f"{copy} on host", "differs"
        )

    def test_a_shared_checkpoint_folder_serves_both(self):
        shared = self.folder / "ck"
        self.assertEqual(self.on_both("count", ISKRA_CHECKPOINTS=str(shared)).stdout, "10\n")
        self.assertEqual(list(shared.iterdir()), [])


if __name__ == "__main__":
    main()
