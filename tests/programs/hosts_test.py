"""iskra run on several hosts, each a network namespace, and under a CPU quota. Needs no root."""

import os
import socket
import subprocess
from pathlib import Path

from harness import BUILD, ProgramTest, enter_namespaces, main, wait_for

PROBE = BUILD / "bin" / "probe"
HEAD = "10.99.0.1"
# Two differ only in their domains.
HOSTS = {"node.east.test": "10.99.0.2", "node.west.test": "10.99.0.3", "other.test": "10.99.0.4"}
SSH = """#!/bin/sh
host=$1
shift
mkdir -p {folder}/$host
exec ip netns exec $host unshare --uts env -i PATH="$PATH" HOME={folder} TMPDIR={folder}/$host \\
  OMP_NUM_THREADS=77 sh -c "hostname $host; $*"
"""


def run(line):
    subprocess.run(line.split(), check=True)


def make_network():
    run("mount -t tmpfs none /run")
    run("ip link set lo up")
    run("ip link add name switch type bridge")
    run(f"ip address add {HEAD}/24 dev switch")
    run("ip link set switch up")
    for index, (host, address) in enumerate(HOSTS.items()):
        run(f"ip netns add {host}")
        run(f"ip link add port{index} type veth peer name eth0 netns {host}")
        run(f"ip link set port{index} master switch up")
        for words in ("link set lo up", "link set eth0 up", f"address add {address}/24 dev eth0"):
            run(f"ip -n {host} {words}")


class Hosts(ProgramTest):
    def setUp(self):
        super().setUp()
        self.write("hosts", "".join(f"{host} slots=1\n" for host in HOSTS))
        self.ssh = self.write("remote-shell", SSH.format(folder=self.folder))
        self.ssh.chmod(0o700)

    def start_job(self, *words):
        words = "run", "--hostfile", "hosts", *words
        return self.start("iskra", *words, OMPI_MCA_plm_rsh_agent=str(self.ssh))

    def finish(self, job):
        output, errors = job.communicate(timeout=60)
        self.assertEqual(job.returncode, 0, errors)
        return output, errors

    def wait_for_ranks(self, ranks):
        running = self.folder / "running"
        wait_for(lambda: running.exists() and running.read_text() == str(ranks), f"{ranks} ranks")

    def cut(self, one, other):
        """Packets vanish on their way, as at a broken switch."""
        for host, peer in ((one, other), (other, one)):
            entry = f"{HOSTS[peer]} dev eth0 lladdr 02:00:00:00:00:01"
            run(f"ip -n {host} neighbour replace {entry}")
            self.addCleanup(run, f"ip -n {host} neighbour delete {entry}")

    def test_hosts_keep_their_domains(self):
        self.assertCountEqual(self.finish(self.start_job("--", "hostname"))[0].split(), HOSTS)

    def test_a_shuffle_gives_the_bytes_of_one_rank(self):
        output, errors = self.finish(self.start_job("--ranks", 5, "--", PROBE, "sort", 100_000))
        self.assertEqual(output.split()[0], self.output("probe", "sort", 100_000).split()[0])
        self.assertNotIn("warning:", errors)

    def test_a_break_leaves_out_one_of_its_hosts(self):
        job = self.start_job("--restarts", 1, "--timeout", 3, "--", PROBE, "until-stopped")
        self.wait_for_ranks(3)
        self.cut("node.east.test", "node.west.test")
        self.wait_for_ranks(2)
        self.write("stop", "")
        output, errors = self.finish(job)
        self.assertEqual(output, "10\n")
        self.assertRegex(errors, r"host node\.\S+ has had no answer from host node\.\S+")
        self.assertIn("host node.west.test cannot reach all the others", errors)

    def test_a_break_from_the_start_is_named(self):
        self.cut("node.east.test", "other.test")
        job = self.start_job("--timeout", 3, "--", PROBE, "sort", 100_000)
        errors = job.communicate(timeout=60)[1]
        self.assertEqual(job.returncode, 75, errors)
        self.assertRegex(errors, r"error: host (node.east|other).test has had no answer")

    def test_a_busy_rank_is_no_break(self):
        self.assertEqual(
            self.finish(self.start_job("--timeout", 2, "--", PROBE, "busy"))[0], "10\n"
        )

    def test_slots_follow_the_cpu_quota(self):
        run("mount -t tmpfs none /sys/fs/cgroup")
        self.addCleanup(run, "umount /sys/fs/cgroup")
        cores = len(os.sched_getaffinity(0))
        self.write("hosts", "other.test")
        self.assertEqual(self.finish(self.start_job("--", "echo"))[0], "\n" * cores)
        # A stand-in for the files of both versions of cgroups.
        top = Path("/sys/fs/cgroup")
        (top / "cpu").mkdir()
        (top / "cpu/cpu.cfs_period_us").write_text("100000\n")
        for quota, ranks in ((None, cores), (50_000, 1), (150_000, min(cores, 2))):
            (top / "cpu.max").write_text(f"{quota or 'max'} 100000\n")
            (top / "cpu/cpu.cfs_quota_us").write_text(f"{quota or -1}\n")
            self.assertEqual(self.output("iskra", "run", "--", "echo"), "\n" * ranks)

    def test_a_job_on_one_host_takes_no_connection_from_another(self):
        if tuple(map(int, os.uname().release.split(".")[:2])) < (5, 7):
            self.skipTest("this needs Linux 5.7")
        job = self.start("iskra", "run", "--ranks", 2, "--", PROBE, "until-stopped")
        self.wait_for_ranks(2)
        rows = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
        ports = [int(row[1].partition(":")[2], 16) for row in rows if row[3] == "0A"]
        self.assertTrue(ports)

        def is_open(port):
            words = "ip", "netns", "exec", "other.test", "bash", "-c", f": </dev/tcp/{HEAD}/{port}"
            return subprocess.run(words, capture_output=True, timeout=60).returncode == 0

        with socket.create_server(("", 0)) as server:
            self.assertTrue(is_open(server.getsockname()[1]))
        self.assertEqual(list(filter(is_open, ports)), [])
        self.write("stop", "")
        self.finish(job)


if __name__ == "__main__":
    enter_namespaces("--map-root-user", "--net", "--uts", needs=("ip",))
    make_network()
    main()
