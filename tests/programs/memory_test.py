"""Tables of unusual shapes must not take many times the memory budget."""

import json
import random
import subprocess
import unittest

from harness import BUILD, ProgramTest, command, main

SANITIZED = "ISKRA_SANITIZE:STRING=\n" not in (BUILD / "CMakeCache.txt").read_text()


def line(cells):
    return ",".join(map(str, cells)) + "\n"


@unittest.skipIf(SANITIZED, "sanitizers take memory of their own")
class MemoryTest(ProgramTest):
    def run_within(self, megabytes, *arguments):
        """The JSON that a command prints with a budget of 64 MB."""
        measured = "env", "ISKRA_MEMORY=64M", "time", "--format=%M", "--output=peak"
        result = subprocess.run(
            [*measured, *command("iskra", *arguments, "--ranks", 1, "--json")],
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=300,
        )
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertLess(int((self.folder / "peak").read_text()) / 1024, megabytes)
        return json.loads(result.stdout)

    def train_within(self, megabytes, text):
        table = self.write("table.csv", text)
        return self.run_within(megabytes, "train", table, "--label", "y", "--out", "model.json")

    def test_many_wide_files(self):
        (self.folder / "parts").mkdir()
        header = line(f"c{i}" for i in range(500))
        for part in range(5000):
            self.write(f"parts/{part}.csv", header + line([part] * 500))
        table = self.run_within(80, "describe", "parts")
        self.assertEqual((table["rows"], table["columns"][499]["mean"]), (5000, 2499.5))

    def test_many_text_columns(self):
        draw = random.Random(1)
        text = line([*(f"c{i}" for i in range(2000)), "y"])
        for _ in range(300):
            cells = draw.choices(["red", "green", "blue"], k=2000)
            text += line([*cells, int(cells[7] == "red")])
        self.assertEqual(self.train_within(200, text)["metrics"]["accuracy"], 1)

    def test_one_long_cell(self):
        for column in 0, 1:
            with self.subTest(column=column):
                rows = [["ab"[i % 2], "cd"[i % 2]] for i in range(100)]
                rows[50][column] = "z" * 10_000_000
                result = self.train_within(320, "x,y\n" + "".join(map(line, rows)))
                self.assertGreaterEqual(result["metrics"]["accuracy"], 0.95)


if __name__ == "__main__":
    main()
