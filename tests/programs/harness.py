"""Runs the built programs as a user would."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("ISKRA_BUILD_DIR", SOURCE / "build"))
CASES = SOURCE / "tests" / "cases"
SHARED = Path(os.environ.get("ISKRA_SHARED_DIR", SOURCE.parent / "shared"))

RANKS_BY_SPLIT = {"random": (1, 2, 3, 7), "modulo": (1, 2, 5, 32)}

needs_shared = unittest.skipUnless((SHARED / "data").is_dir(), "the real data sets are absent")


# Open MPI 5 refuses --quiet, and has no such setting.
MPIRUN = "env", "OMPI_MCA_orte_execute_quiet=1", "mpirun"


def command(program, *arguments, ranks=None):
    launcher = [*MPIRUN, "-np", str(ranks)] if ranks else []
    return [*launcher, str(BUILD / "bin" / program), *map(str, arguments)]


def wait_for(condition, what, seconds=60):
    """Returns the first true value of condition()."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited in vain for {what}")
        time.sleep(0.005)
    return value


def descendants(pid, name):
    """The processes of that name which pid has started, directly or not."""
    found = []
    with contextlib.suppress(OSError):
        if Path(f"/proc/{pid}/comm").read_text().strip() == name:
            found.append(pid)
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                found += descendants(int(child), name)
    return found


def enter_namespaces(*kinds, needs):
    """Runs this script again as the first process of new namespaces, or skips it."""
    if os.getpid() == 1:
        return
    words = "unshare", *kinds, "--fork", "--pid", "--mount-proc", "--kill-child"
    os.environ["PATH"] += ":/usr/sbin:/sbin"
    if not all(map(shutil.which, ("unshare", *needs))) or subprocess.call([*words, "true"]) != 0:
        print(f"skipped: this needs {' and '.join(needs)}, and the right to make namespaces")
        sys.exit(77)
    os.execvp(words[0], [*words, sys.executable, *sys.argv])


def contents(folder):
    """Everything below a folder, hidden or not."""
    return {
        str(path.relative_to(folder)): path.is_file() and path.read_bytes()
        for path in folder.rglob("*")
    }


class ProgramTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def write(self, name, content):
        path = self.folder / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def launch(self, program, *arguments, ranks=None, timeout=120, **environment):
        return subprocess.run(
            command(program, *arguments, ranks=ranks),
            cwd=self.folder,
            env=os.environ | environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=timeout,
        )

    def start(self, program, *arguments, **environment):
        """A process that is ended with the test, if it is still running."""
        process = self.enterContext(
            subprocess.Popen(
                command(program, *arguments),
                cwd=self.folder,
                env=os.environ | environment,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                text=True,
            )
        )
        self.addCleanup(process.terminate)
        return process

    def output(self, *arguments, **options):
        result = self.launch(*arguments, **options)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def assert_fails(self, result, *texts):
        """One message, whatever the number of ranks, and no results."""
        self.assertEqual(result.returncode, 1, result.stderr)
        self.assertEqual(result.stderr.count("error:"), 1, result.stderr)
        self.assertEqual(result.stdout, "")
        for text in texts:
            self.assertIn(text, result.stderr)

    def workflow(self, program, *arguments, ranks=None):
        """The bytes of a workflow's results.json."""
        self.output(program, *arguments, "--out", "out", ranks=ranks)
        return (self.folder / "out" / "results.json").read_bytes()

    def assert_matches(self, actual, expected, tolerance_at, path=""):
        """Every figure of `expected`; tolerance_at(path) is relative, or None to skip the path."""
        tolerance = tolerance_at(path)
        if tolerance is None:
            return
        if isinstance(expected, dict):
            for key, value in expected.items():
                self.assert_matches(actual.get(key), value, tolerance_at, f"{path}/{key}")
        elif isinstance(expected, list):
            self.assertEqual(len(actual), len(expected), path)
            for index, value in enumerate(expected):
                self.assert_matches(actual[index], value, tolerance_at, f"{path}/{index}")
        elif isinstance(expected, float):
            self.assertAlmostEqual(actual, expected, delta=tolerance * abs(expected), msg=path)
        else:
            self.assertEqual(actual, expected, path)


def spark_figures(name):
    return json.loads((SHARED / "reference" / "expected" / f"{name}.json").read_text())


def main():
    result = unittest.main(exit=False, verbosity=2).result
    all_skipped = len(result.skipped) == result.testsRun
    sys.exit(1 if not result.wasSuccessful() else 77 if all_skipped else 0)
