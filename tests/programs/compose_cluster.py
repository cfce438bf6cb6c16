"""The Compose cluster. docker/test builds its image, and then runs this."""

import json
import os
import random
import shutil
import subprocess
import sys
import time

from harness import BUILD, SHARED, SOURCE, ProgramTest, main, wait_for

PROJECT = f"iskra-test-{os.getpid()}"
WORKFLOWS = {
    "bike-sharing": "bike/hour.csv",
    "titanic": "titanic/titanic.csv",
    "brooklyn": "brooklyn/sales.csv",
}
TRAIN = "train", "rows.csv", "--label", "y", "--out", "model.json", "--test-fraction", "0.1"
TRAIN += "--set", "maxIter=300", "--set", "validationFraction=0"


def docker(*words, **options):
    words = ["docker", *map(str, words)]
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, timeout=120, **options).stdout


def compose(*words):
    program = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
    program += ["-p", PROJECT, "-f", str(SOURCE / "docker" / "compose.yaml")]
    environment = os.environ | {"ISKRA_SLOTS": "1"}
    result = subprocess.run(
        [*program, *words], env=environment, capture_output=True, text=True, timeout=300
    )
    assert result.returncode == 0, result.stderr
    return result.stdout.split()


def inspect(container):
    return json.loads(docker("inspect", container))[0]


def shell(container, script, data=None):
    return docker("exec", "-i", container, "sh", "-c", script, input=data or b"")


class Cluster(ProgramTest):
    @classmethod
    def setUpClass(cls):
        cls.addClassCleanup(compose, "down", "--volumes", "--timeout", "2")
        compose("up", "--detach", "--no-build", "--scale", "worker=3")
        [cls.head] = compose("ps", "-q", "head")
        cls.wait_for_workers()

    @classmethod
    def wait_for_workers(cls):
        """In the order of their ranks."""
        for container in compose("ps", "-q"):
            wait_for(
                lambda c=container: inspect(c)["State"]["Health"]["Status"] == "healthy", "health"
            )
        cls.workers = shell(cls.head, "cut -d ' ' -f 1 /cluster/hosts").decode().split()

    def upload(self, name, data):
        shell(self.head, f"cat > {name}; chmod +x {name}", data)

    def start_job(self, *words, environment=()):
        variables = [word for entry in environment for word in ("-e", entry)]
        words = (
            "docker",
            "exec",
            *variables,
            self.head,
            "iskra",
            "run",
            "--hostfile",
            "/cluster/hosts",
            *words,
        )
        return subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    def run_job(self, *words, **options):
        job = self.start_job(*words, **options)
        output, errors = job.communicate(timeout=240)
        return subprocess.CompletedProcess(words, job.returncode, output, errors)

    def traced(self, *words, environment=()):
        """A job's output and its trace, which must show a rank on each worker."""
        result = self.run_job("--", *words, environment=["ISKRA_PROFILE=trace.json", *environment])
        self.assertEqual(result.returncode, 0, result.stderr)
        events = json.loads(shell(self.head, "cat trace.json; rm trace.json"))["traceEvents"]
        hosts = [event["args"]["name"].split()[-1] for event in events if event["ph"] == "M"]
        self.assertCountEqual(hosts, self.workers)
        self.assertEqual(len(set(hosts)), 3)
        return result.stdout, [event["args"] for event in events if event["ph"] == "X"]

    def test_it_is_closed_to_the_outside(self):
        for container in (self.head, *self.workers):
            details = inspect(container)
            self.assertFalse(details["HostConfig"]["PortBindings"])
            self.assertEqual(list(details["NetworkSettings"]["Networks"]), [f"{PROJECT}_mpi"])
            self.assertEqual(shell(container, "id -u"), b"1000\n")
        self.assertTrue(json.loads(docker("network", "inspect", f"{PROJECT}_mpi"))[0]["Internal"])
        search = "find /etc/ssh /cluster /home /root -name '*key*' -o -name 'id_*'"
        words = (
            "--rm",
            "--network=none",
            "--user=root",
            "--entrypoint=sh",
            os.environ["ISKRA_IMAGE"],
        )
        self.assertEqual(docker("run", *words, "-c", search), b"")

    def test_workflows_give_the_bytes_of_one_rank(self):
        for program, name in WORKFLOWS.items():
            table = SHARED / "data" / name
            inputs = [table.name] if table.exists() else []
            if inputs:
                shutil.copy(table, self.folder)
                self.upload(table.name, table.read_bytes())
            self.traced(program, *inputs, "--out", "out")
            self.assertEqual(
                shell(self.head, "cat out/results.json"), self.workflow(program, *inputs)
            )

    def test_spilling_shuffles_give_the_bytes_of_one_rank(self):
        self.upload("probe", (BUILD / "bin" / "probe").read_bytes())
        for operation in ("sort", "reduce", "join"):
            output, stages = self.traced(
                "./probe", operation, "3000000", environment=["ISKRA_MEMORY=1M"]
            )
            self.assertGreater(sum(stage["bytes_spilled"] for stage in stages), 10**7)
            self.assertEqual(
                output.split()[0], self.output("probe", operation, 3_000_000).split()[0]
            )

    def test_unequal_hosts_are_named(self):
        odd = self.workers[2]
        for worker in self.workers[:2]:
            shell(worker, "printf 'x\\n1\\n' > /tmp/t.csv; cp /usr/local/bin/titanic /tmp")
        describe = "--", "iskra", "describe", "/tmp/t.csv"
        self.assert_fails(self.run_job(*describe), f"/tmp/t.csv on host {odd}", "missing")
        self.assert_fails(self.run_job("--", "/tmp/titanic"), f"/tmp/titanic on host {odd}")
        shell(
            odd,
            "printf 'x\\n2\\n' > /tmp/t.csv; cp /usr/local/bin/titanic /tmp; echo >> /tmp/titanic",
        )
        self.assert_fails(self.run_job(*describe), f"/tmp/t.csv on host {odd}", "differs")
        self.assert_fails(
            self.run_job("--", "/tmp/titanic"), f"/tmp/titanic on host {odd}", "differs"
        )
        for folder, problem in (("/tmp/ck", "not shared"), ("/usr/ck", "cannot write")):
            result = self.run_job("--checkpoints", folder, "--", "titanic")
            self.assert_fails(result, folder, problem, f"host {self.workers[0]}")

    def test_a_cut_between_two_workers(self):
        self.upload("probe", (BUILD / "bin" / "probe").read_bytes())
        one, other = self.workers[1:]
        address = inspect(other)["NetworkSettings"]["Networks"][f"{PROJECT}_mpi"]["IPAddress"]

        def route(verb):
            words = f"--network=container:{one}", "--user=root", "--cap-add=NET_ADMIN"
            words += "--entrypoint=ip", os.environ["ISKRA_IMAGE"]
            docker("run", "--rm", *words, "route", verb, "blackhole", address)

        job = self.start_job("--restarts", "1", "--timeout", "8", "--", "./probe", "until-stopped")
        wait_for(lambda: shell(self.head, "cat running 2>&- || true") == b"3", "three ranks")
        route("add")
        try:
            wait_for(lambda: shell(self.head, "cat running") == b"2", "a restart on two ranks")
        finally:
            shell(self.head, "touch stop")
            route("delete")
        output, errors = job.communicate(timeout=60)
        self.assertEqual((job.returncode, output), (0, "10\n"), errors)
        self.assertRegex(
            errors, f"host ({one}|{other}) has had no answer from host ({one}|{other})"
        )

    def test_training_survives(self):
        chance = random.Random(1)
        rows = ([chance.random() for _ in range(9)] for _ in range(200_000))
        lines = (",".join(f"{x:.3f}" for x in (*row[1:], row[0] + row[1] * row[2])) for row in rows)
        table = self.write("rows.csv", "a,b,c,d,e,f,g,h,y\n" + "\n".join(lines))
        self.upload(table.name, table.read_bytes())
        self.output("iskra", *TRAIN, "--ranks", 1)
        expected = (self.folder / "model.json").read_bytes()
        network = f"{PROJECT}_mpi"
        kill = "cd /proc; for p in [0-9]*; do grep -qzx train $p/cmdline && kill -9 $p; done; true"
        quick = "--timeout", "8"
        for rank, harm, repair, settings in (
            (1, ("exec", "{}", "sh", "-c", kill), None, ()),
            (2, ("stop", "--time=0", "{}"), ("start", "{}"), ()),
            (0, ("pause", "{}"), ("unpause", "{}"), ()),
            (
                1,
                ("network", "disconnect", network, "{}"),
                ("network", "connect", network, "{}"),
                quick,
            ),
        ):
            with self.subTest(harm=harm[0]):
                victim = self.workers[rank]
                words = "--checkpoints", "ck", *settings, "--", "iskra", *TRAIN
                job = self.start_job(*words, environment=["ISKRA_CHECKPOINT_INTERVAL=0.2"])
                wait_for(lambda: shell(self.head, "ls ck/*/states-* 2>&- || true"), "a checkpoint")
                docker(*(victim if word == "{}" else word for word in harm))
                start = time.monotonic()
                try:
                    errors = job.communicate(timeout=180)[1]
                finally:
                    if repair:
                        docker(*(victim if word == "{}" else word for word in repair))
                print(
                    f"{harm[0]}: done {time.monotonic() - start:.0f} s later\n{errors}",
                    file=sys.stderr,
                )
                self.assertEqual(job.returncode, 0, errors)
                self.assertEqual(errors.count("starting again"), 1, errors)
                self.assertIn("boosting resumes", errors)
                self.assertTrue(shell(self.head, "cat model.json; rm model.json") == expected)
                self.assertEqual(shell(self.head, "ls -A ck"), b"")
                self.wait_for_workers()


if __name__ == "__main__":
    main()
