"""Jobs that lose a rank. ISKRA_KILLS sets how many are killed at random."""

import contextlib
import os
import random
import shutil
import signal
import sys
import time

from harness import BUILD, ProgramTest, contents, descendants, main, wait_for

JOB = BUILD / "bin" / "resumable"
EVERY_STEP = {"ISKRA_CHECKPOINT_INTERVAL": "0"}
# Open MPI otherwise gives the other ranks two seconds to end.
QUICK_END = {"OMPI_MCA_odls_base_sigkill_timeout": "0"}


def options(ranks, restarts=0):
    return "run", "--ranks", ranks, "--restarts", restarts, "--checkpoints", "ck", "--"


class Recovery(ProgramTest):
    def setUp(self):
        super().setUp()
        self.out = self.folder / "out"
        self.checkpoints = self.folder / "ck"
        self.out.mkdir()
        self.printed = self.output("resumable", "out")
        self.written = contents(self.out)
        self.clear()

    def clear(self):
        shutil.rmtree(self.out)
        self.out.mkdir()

    def job(self, ranks, *arguments, restarts=0, program=JOB):
        words = *options(ranks, restarts), program, "out", *arguments
        return self.launch("iskra", *words, **EVERY_STEP, **QUICK_END)

    def die_at(self, step, ranks=2):
        self.write("die-at", step)
        self.assertEqual(self.job(ranks).returncode, 75)

    def assert_finished(self, status, output, errors):
        self.assertEqual(status, 0, errors)
        self.assertEqual(output, self.printed)
        self.assertTrue(contents(self.out) == self.written, sorted(contents(self.out)))
        self.assertEqual(contents(self.checkpoints), {})

    def finish(self, ranks, **settings):
        result = self.job(ranks, **settings)
        self.assert_finished(result.returncode, result.stdout, result.stderr)
        return result.stderr

    def test_every_kind_of_work_resumes_on_other_ranks(self):
        self.die_at("metric", ranks=3)
        self.assertEqual(next(self.checkpoints.iterdir()).stat().st_mode & 0o777, 0o700)
        notes = self.finish(5)
        for work in ("data set", "output", "SGD", "L-BFGS", "trees", "boosting", "validation"):
            self.assertIn(f"{work} resumes", notes)

    def test_a_restart_prints_each_line_once(self):
        self.write("die-at", "forest")
        self.assertIn("starting again (1 of 1)", self.finish(2, restarts=1))

    def test_damage_is_recomputed(self):
        def flip(data):
            return data[:40] + bytes([data[40] ^ 1]) + data[41:]

        for pattern, damage in (
            ("*/states-*", flip),
            ("*/states-*", lambda data: data[:-9]),
            ("*/rows-*/part-1", flip),
            ("*/rows-*/part-0", lambda _: b""),
        ):
            self.die_at("rows")
            [file] = self.checkpoints.glob(pattern)
            file.write_bytes(damage(file.read_bytes()))
            self.assertRegex(self.finish(3), "warning: the checkpoint .* is damaged")
            self.clear()

    def test_other_jobs_neither_use_nor_remove_a_checkpoint(self):
        self.die_at("rows")
        saved = contents(self.checkpoints)
        other = self.write("other", JOB.read_bytes() + b"\0")
        other.chmod(0o700)
        for result in (lambda: self.job(2, 10_000), lambda: self.job(2, program=other)):
            self.assertEqual(result().stderr, "")
            self.assertEqual(contents(self.checkpoints), saved)
            self.clear()
        self.assertIn("resumes", self.finish(1))

    def test_two_jobs_share_a_folder_at_once(self):
        (self.folder / "second").mkdir()
        jobs = [
            self.start("iskra", *options(2), JOB, out, **EVERY_STEP) for out in ("out", "second")
        ]
        results = [job.communicate(timeout=120) for job in jobs]
        for job, (output, errors) in zip(jobs, results, strict=True):
            self.assert_finished(job.returncode, output, errors)
        self.assertTrue(contents(self.folder / "second") == self.written)

    def test_an_output_that_is_not_the_jobs_own_is_kept(self):
        self.die_at("sums")
        shutil.rmtree(self.out / "sums")
        self.write("out/sums", "mine")
        self.assertIn("out/sums already exists", self.job(2).stderr)
        self.assertEqual((self.out / "sums").read_text(), "mine")

    def test_kills_at_random_moments(self):
        chance = random.Random(7)
        start = time.monotonic()
        self.finish(2)
        duration = time.monotonic() - start
        kills = in_writes = 0
        while kills < int(os.environ.get("ISKRA_KILLS", 10)):
            self.clear()
            restarts = chance.randrange(2)
            words = *options(chance.randint(1, 5), restarts), JOB, "out"
            job = self.start("iskra", *words, **EVERY_STEP, **QUICK_END)
            kills += self.kill_a_rank(job, chance, chance.uniform(0, duration))
            output, errors = job.communicate(timeout=120)
            if job.returncode != 75 or restarts:
                self.assert_finished(job.returncode, output, errors)
                continue
            in_writes += any(self.folder.rglob(".iskra-draft-*"))
            self.assert_no_partial_output()
            self.finish(chance.randint(1, 5))
        print(f"{kills} kills; {in_writes} of those resumed by hand hit a write", file=sys.stderr)

    def assert_no_partial_output(self):
        visible = {entry.name for entry in self.out.glob("[!.]*")}
        found, expected = (
            {name: data for name, data in files.items() if name.partition("/")[0] in visible}
            for files in (contents(self.out), self.written)
        )
        self.assertTrue(found == expected, sorted(found))

    def kill_a_rank(self, job, chance, delay):
        """After the delay, or at the start of the next write of an output or a checkpoint."""
        folder, pick = chance.choice([None, self.out, self.checkpoints]), chance.randrange(60)
        time.sleep(delay)
        while job.poll() is None:
            ranks = descendants(job.pid, "resumable")
            with contextlib.suppress(OSError):
                if ranks and (folder is None or any(folder.rglob(".iskra-draft-*"))):
                    os.kill(ranks[pick % len(ranks)], signal.SIGKILL)
                    return True
        return False


class Inputs(ProgramTest):
    def train(self, ranks):
        words = "train", "t.csv", "--label", "y", "--out", "m.json", "--ranks", ranks
        words += "--set", "maxIter=400", "--set", "validationFraction=0"
        return self.start("iskra", *words, ISKRA_CHECKPOINTS="ck", **EVERY_STEP, **QUICK_END)

    def interrupted(self):
        job = self.train(2)
        wait_for(lambda: any(self.folder.glob("ck/*/states-*")), "a checkpoint")
        job.terminate()
        job.wait(timeout=60)

    def test_changed_input_is_not_resumed(self):
        rows = "".join(f"{i % 97},{i % 89},{i % 97 * (i % 89) % 11}\n" for i in range(20_000))
        table = self.write("t.csv", "a,b,y\n" + rows)
        self.interrupted()
        self.assertIn("boosting resumes", self.train(1).communicate(timeout=120)[1])
        self.interrupted()
        times = table.stat()
        self.write("t.csv", "b,a,y\n" + rows)
        os.utime(table, ns=(times.st_atime_ns, times.st_mtime_ns))
        self.assertNotIn("resumes", self.train(1).communicate(timeout=120)[1])

    def test_a_job_does_not_start_again_on_its_own_output(self):
        (self.folder / "lines").mkdir()
        self.write("lines/part-00000", "a\n")
        self.write("lines/_SUCCESS", "")
        result = self.launch("iskra", *options(1, 1), BUILD / "bin" / "probe", "rewrite-input")
        self.assert_fails(result, "overwritten its own input")
        self.assertEqual((self.folder / "lines/part-00000").read_text(), "a!\n")


if __name__ == "__main__":
    main()
