"""iskra run, on one host."""

import json
import os
import pty
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

from harness import BUILD, MPIRUN, ProgramTest, command, descendants, main, wait_for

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
        plain = {name: value for name, value in os.environ.items() if "_MCA_" not in name}
        plain = {name: value for name, value in plain.items() if "OMPI" not in name}
        for ranks in (1, 2, 3, 5):
            words = command("iskra", "run", "--ranks", ranks, "--", PROBE, "count")
            result = subprocess.run(words, env=plain, capture_output=True, timeout=60)
            self.assertEqual((result.returncode, result.stdout, result.stderr), (0, b"10\n", b""))

    def test_the_jobs_own_failure_is_not_retried(self):
        options = "--ranks", 3, "--restarts", 2, "--"
        self.assert_fails(self.run_job(*options, PROBE, "one-rank-throws"), "bad reading 937")
        result = self.run_job(*options, "sh", "-c", "exit 7")
        self.assertEqual((result.returncode, result.stderr), (7, ""))

    def test_an_unfinished_line_stays_in_its_stream(self):
        script = "printf out; sleep 0.1; printf err >&2; sleep 0.1"
        result = self.run_job("--ranks", 2, "--", "sh", "-c", script)
        self.assertEqual((result.stdout, result.stderr), ("outout", "errerr"))

    def test_a_hangup_ends_a_program_but_not_under_nohup(self):
        for words, status in ((), -signal.SIGHUP), (("nohup",), 0):
            words = *words, PROBE, "until-stopped"
            job = subprocess.Popen(words, cwd=self.folder, stdout=subprocess.DEVNULL)
            self.addCleanup(job.kill)
            wait_for((self.folder / "running").exists, "the job")
            job.send_signal(signal.SIGHUP)
            self.write("stop", "")
            self.assertEqual(job.wait(timeout=30), status)
            for name in ("running", "stop"):
                (self.folder / name).unlink()

    def test_a_crash_is_not_retried(self):
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        for ranks, number, program in (
            (1, signal.SIGABRT, (PROBE, "abort")),
            (3, signal.SIGABRT, (PROBE, "abort")),
            (2, signal.SIGSEGV, ("sh", "-c", "kill -SEGV $$")),
        ):
            result = self.run_job("--ranks", ranks, "--restarts", 2, "--", *program)
            self.assertEqual(result.returncode, 128 + number, result.stderr)
            self.assertNotIn("starting again", result.stderr)
            self.assertRegex(result.stderr, rf"error: rank \d .* signal {number} .*program\n$")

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

    def test_ranks_have_a_moment_to_clean_up(self):
        script = (
            "trap 'sleep 0.05; rm $$.draft; exit 1' INT TERM HUP; : > $$.draft; sleep 100 & wait"
        )
        for ranks, number in ((1, signal.SIGHUP), (3, signal.SIGTERM)):
            job = self.start("iskra", "run", "--ranks", ranks, "--", "sh", "-c", script)
            wait_for(lambda j=job, n=ranks: len(descendants(j.pid, "sleep")) == n, "the ranks")
            job.send_signal(number)
            self.assertEqual(job.wait(timeout=30), -number)
            self.assertEqual(list(self.folder.iterdir()), [])

    def test_ctrl_c_gives_130(self):
        for words in ("probe", "iskra run --ranks 1 -- probe", "iskra run --ranks 2 -- probe"):
            script = f"trap : INT; PATH={BUILD}/bin:$PATH; {words} until-stopped; echo $? > status"
            shell, screen = pty.fork()
            if shell == 0:
                os.chdir(self.folder)
                os.execvp("sh", ["sh", "-c", script])
            wait_for((self.folder / "running").exists, "the job")
            os.write(screen, b"\3")
            wait_for(lambda pid=shell: os.waitpid(pid, os.WNOHANG)[0], "the end")
            os.close(screen)
            self.assertEqual((self.folder / "status").read_text(), "130\n", words)
            (self.folder / "running").unlink()

    def test_one_rank_starts_no_mpi(self):
        self.assertEqual(self.output("probe", "has-mpi"), "no\n")
        self.assertEqual(self.output("probe", "has-mpi", ranks=1), "no\n")
        self.assertEqual(self.run_job("--ranks", 2, "--", PROBE, "has-mpi").stdout, "yes\n")
        result = self.run_job("--ranks", 1, "--", "sh", "-c", "echo ${PMIX_RANK-no mpirun}")
        self.assertEqual(result.stdout, "no mpirun\n")

    def test_ranks_on_one_host_open_no_port(self):
        job = self.start("iskra", "run", "--ranks", 2, "--", PROBE, "until-stopped")
        wait_for((self.folder / "running").exists, "the job")
        tables = Path("/proc/net").glob("tcp*")
        rows = [line.split() for table in tables for line in table.read_text().splitlines()]
        listening = {f"socket:[{row[9]}]" for row in rows if row[3] == "0A"}
        self.assertTrue(listening, "mpirun listens for its ranks")
        ranks = descendants(job.pid, "probe")
        self.assertEqual(len(ranks), 2)
        for rank in ranks:
            files = {os.path.realpath(file) for file in Path(f"/proc/{rank}/fd").iterdir()}
            self.assertEqual({Path(file).name for file in files} & listening, set())
        self.write("stop", "")
        self.assertEqual(job.wait(timeout=30), 0)

    def test_another_launcher_is_named(self):
        for variables in (
            {"PMI_RANK": "0", "PMI_SIZE": "4", "MPI_LOCALNRANKS": "4"},
            {"PMI_RANK": "0", "PMI_SIZE": "4"},
            {"MV2_COMM_WORLD_RANK": "0", "MV2_COMM_WORLD_SIZE": "2"},
            {"SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "2"},
        ):
            self.assert_fails(
                self.launch("probe", "count", **variables), "another MPI", "iskra run"
            )
        hydra = {"PMI_RANK": "1", "PMI_SIZE": "4", "MPI_LOCALNRANKS": "4"}
        result = self.launch("probe", "count", **hydra)
        self.assertEqual((result.returncode, result.stdout, result.stderr), (1, "", ""))
        alone = {"PMI_RANK": "0", "PMI_SIZE": "1", "MPI_LOCALNRANKS": "1"}
        self.assertEqual(self.output("probe", "count", **alone), "10\n")

    def test_another_mpirun_on_the_path_is_passed_over(self):
        self.write("mpirun", "#!/bin/sh\nexit 3").chmod(0o700)
        path = f"{self.folder}:{os.environ['PATH']}"
        self.assertEqual(self.run_job("--ranks", 2, "--", PROBE, "ranks", PATH=path).stdout, "2\n")

    def test_mistakes(self):
        self.assert_fails(self.run_job(), "no program")
        self.assert_fails(self.run_job("--ranks", 3, "--", "./absent"), "./absent on host")
        self.assert_fails(self.run_job("--ranks", 0, "--", "true"), "--ranks")
        self.assert_fails(self.run_job("--hostfile", "none", "--", "true"), "cannot open none")
        self.write("file", "")
        self.assert_fails(
            self.run_job("--checkpoints", "file/ck", "--", PROBE, "count"), "on host", "file/ck"
        )


class LostOutput(ProgramTest):
    def assert_lost(self, words, file="/dev/full", **options):
        with open(file, "w") as output:
            result = subprocess.run(
                words, stdout=output, stderr=subprocess.PIPE, text=True, timeout=60, **options
            )
        self.assertEqual(result.returncode, 1, result.stderr)
        self.assertRegex(result.stderr, r"\Aerror: cannot write to standard output: .*\n\Z")

    def test_however_it_was_printed(self):
        self.assert_lost(command("probe", "count"))
        for way in ("cout", "stdio", "fmt"):
            self.assert_lost(command("probe", "print", way))

    def test_through_the_launcher(self):
        for ranks, restarts in ((1, 0), (2, 1), (3, 0), (5, 1)):
            options = "--ranks", ranks, "--restarts", restarts
            self.assert_lost(command("iskra", "run", *options, "--", PROBE, "print", "cout"))
        table = self.write("t.csv", "x\n1\n")
        self.assert_lost(command("iskra", "describe", table, "--ranks", 2))

    def test_past_a_limit_on_file_size(self):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

        for launcher in ([], command("iskra", "run", "--ranks", 1, "--")):
            words = [*launcher, PROBE, "print", "stdio"]
            self.assert_lost(words, self.folder / "out", preexec_fn=limit)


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

    def test_slots_do_not_follow_openmp(self):
        self.write("hosts", "localhost")
        words = "iskra", "run", "--hostfile", "hosts", "--", "echo"
        usual = self.output(*words)
        self.assertEqual(self.output(*words, OMP_NUM_THREADS=str(len(usual) + 1)), usual)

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
        words = list(MPIRUN)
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
