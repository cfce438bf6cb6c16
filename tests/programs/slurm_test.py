"""cluster/job.sbatch on a one-node Slurm, which lives in namespaces of its own."""

import os
import pty
import signal
import subprocess

from harness import (
    BUILD,
    SOURCE,
    ProgramTest,
    contents,
    descendants,
    enter_namespaces,
    main,
    wait_for,
)

CONFIGURATION = """
ClusterName=test
SlurmctldHost=localhost
SlurmUser=root
AuthInfo=socket={0}/munge.socket,cred_expire=5
StateSaveLocation={0}/state
SlurmdSpoolDir={0}/spool
TmpFS={0}
SlurmctldPidFile={0}/slurmctld.pid
SlurmdPidFile={0}/slurmd.pid
SlurmctldLogFile={0}/slurmctld.log
SlurmdLogFile={0}/slurmd.log
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
MailProg=/bin/true
NodeName=localhost CPUs=4
PartitionName=all Nodes=localhost Default=YES
"""


class Slurm(ProgramTest):
    def slurm(self, *words):
        return subprocess.run(
            words, cwd=self.folder, check=True, stdout=subprocess.PIPE, text=True, timeout=60
        ).stdout.strip()

    def setUp(self):
        super().setUp()
        os.environ["SLURM_CONF"] = str(self.write("slurm.conf", CONFIGURATION.format(self.folder)))
        os.environ["PATH"] = f"{BUILD / 'bin'}:{os.environ['PATH']}"
        self.slurm("mungekey", "--keyfile", self.folder / "munge.key")
        names = (
            "key-file",
            "munge.key",
            "socket",
            "munge.socket",
            "pid-file",
            "munge.pid",
            "seed-file",
            "munge.seed",
        )
        munged = ["munged", "--force", "--foreground"]
        munged += [
            f"--{option}={self.folder / name}"
            for option, name in zip(names[::2], names[1::2], strict=True)
        ]
        for daemon in (munged, ["slurmctld", "-D"], ["slurmd", "-D"]):
            process = self.enterContext(
                subprocess.Popen(daemon, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            )
            self.addCleanup(process.kill)
            wait_for((self.folder / "munge.socket").exists, "munged")
        wait_for(lambda: self.slurm("sinfo", "-ho", "%t") == "idle", "the node")

    def batch(self, *words):
        shape = "--nodes=1", "--ntasks-per-node=3", "--output=out.log", "--error=errors.log"
        return self.slurm("sbatch", "--parsable", *shape, SOURCE / "cluster" / "job.sbatch", *words)

    def test_ways_to_start_and_to_end(self):
        # All in one, since Slurm is slow to start.
        with self.subTest("srun"):
            self.assertEqual(self.slurm("srun", "-n2", "--mpi=pmix", "probe", "ranks"), "2")
            words = "srun", "-n2", "--mpi=none", "--quiet", "probe", "ranks"
            result = subprocess.run(words, capture_output=True, text=True, timeout=60)
            self.assertEqual((result.returncode, result.stdout), (1, ""))
            self.assertEqual(result.stderr.count("srun --mpi=pmix"), 1, result.stderr)

        with self.subTest("an interactive shell"):
            self.write("t.csv", "x\n1\n")
            script = "probe ranks; iskra run -- probe ranks; srun --overlap --mpi=pmix probe ranks"
            script = f"({script}; iskra describe t.csv --ranks 2 >/dev/null; echo $?) >log 2>&1"
            # The second task has no terminal, and a shell that reads its input would end at once.
            script = f"[ -t 0 ] || exit 0; {script}"
            screen, terminal = map(self.enterContext, map(os.fdopen, pty.openpty()))
            words = "srun", "-n2", "--mpi=pmix", "--pty", "bash", "-c", script
            streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
            subprocess.run(words, cwd=self.folder, timeout=60, **streams)
            self.assertEqual((self.folder / "log").read_text(), "1\n2\n2\n0\n")
            screen.close()

        with self.subTest("a crash is not requeued"):
            job = self.batch("probe", "abort")
            wait_for(lambda: not self.slurm("squeue", "-h"), "the end")
            self.assertRegex(self.slurm("scontrol", "-o", "show", "job", job), "FAILED.*Restarts=0")
            self.assertNotIn("starting again", (self.folder / "errors.log").read_text())

        with self.subTest("ranks may clean up after a signal"):
            script = (
                "trap 'sleep 0.05; rm $$.draft; exit 1' INT TERM; : > $$.draft; sleep 99 & wait"
            )
            words = "salloc", "-n2", "--quiet", "iskra", "run", "--", "sh", "-c", script
            with subprocess.Popen(words, cwd=self.folder) as job:
                wait_for(lambda: len(list(self.folder.glob("*.draft"))) == 2, "the ranks")
                os.kill(descendants(job.pid, "iskra")[0], signal.SIGTERM)
            self.assertEqual(list(self.folder.glob("*.draft")), [])

    def test_the_job_survives_a_lost_rank_and_a_requeue(self):
        for name in ("expected", "out"):
            (self.folder / name).mkdir()
        printed = self.output("resumable", "expected", 400_000)
        self.write("die-at", "sgd")
        os.environ["ISKRA_CHECKPOINT_INTERVAL"] = "0"
        job = self.batch("resumable", "out", "400000")
        wait_for((self.folder / "out" / "logistic.json").exists, "the restarted job")
        self.slurm("scancel", "--batch", "--signal=USR1", job)
        wait_for(lambda: self.slurm("squeue", "-hj", job, "-o", "%t") == "PD", "the requeue")
        # Not at once, or the new run can start while the node still clears away the old one.
        self.slurm(
            "scontrol", "update", f"JobId={job}", "StartTime=now+2", "NumTasks=2", "TasksPerNode=2"
        )
        wait_for(lambda: not self.slurm("squeue", "-h"), "the end")

        errors = (self.folder / "errors.log").read_text()
        self.assertRegex(
            self.slurm("scontrol", "-o", "show", "job", job), "COMPLETED.*Restarts=1", errors
        )
        self.assertRegex(errors, "(?s)signal 9.*starting again.*requeueing.*L-BFGS resumes")
        self.assertTrue((self.folder / "out.log").read_text().endswith(printed))
        self.assertTrue(contents(self.folder / "out") == contents(self.folder / "expected"))


if __name__ == "__main__":
    enter_namespaces("--net", "--uts", needs=("slurmd", "ip"))
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    # Slurm resolves no name, not even its own, on a machine with only a loopback address.
    subprocess.run(["ip", "link", "add", "name", "lan", "up", "type", "bridge"], check=True)
    subprocess.run(["ip", "address", "add", "10.99.0.1/24", "dev", "lan"], check=True)
    subprocess.run(["hostname", "localhost"], check=True)
    main()
