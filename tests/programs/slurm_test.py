"""cluster/job.sbatch on a one-node Slurm, which lives in namespaces of its own."""

import os
import shutil
import subprocess
import sys

from harness import BUILD, SOURCE, ProgramTest, contents, main, wait_for

NAMESPACES = "unshare", "--net", "--uts", "--pid", "--mount-proc", "--kill-child"
CONFIGURATION = """
ClusterName=test
SlurmctldHost=localhost
SlurmUser=root
AuthInfo=socket={0}/munge.socket,cred_expire=5
StateSaveLocation={0}/state
SlurmdSpoolDir={0}/spool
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
            self.addCleanup(process.terminate)
            wait_for((self.folder / "munge.socket").exists, "munged")
        wait_for(lambda: self.slurm("sinfo", "-ho", "%t") == "idle", "the node")

    def test_the_job_survives_a_lost_rank_and_a_requeue(self):
        for name in ("expected", "out"):
            (self.folder / name).mkdir()
        printed = self.output("resumable", "expected", 400_000)
        self.write("die-at", "sgd")
        os.environ["ISKRA_CHECKPOINT_INTERVAL"] = "0"
        shape = "--nodes=1", "--ntasks-per-node=3", "--output=out.log", "--error=errors.log"
        script = SOURCE / "cluster" / "job.sbatch"
        job = self.slurm("sbatch", "--parsable", *shape, script, "resumable", "out", "400000")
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
    if os.getpid() == 1:
        subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
        # Slurm resolves no name, not even its own, on a machine with only a loopback address.
        subprocess.run(["ip", "address", "add", "127.0.0.2/8", "dev", "lo"], check=True)
        subprocess.run(["hostname", "localhost"], check=True)
        main()
    if not shutil.which("slurmd") or subprocess.run([*NAMESPACES, "true"]).returncode != 0:
        print("skipped: this needs root, and scripts/install-deps --cluster")
        sys.exit(77)
    os.execvp(NAMESPACES[0], [*NAMESPACES, sys.executable, *sys.argv])
