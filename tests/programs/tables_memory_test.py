"""Queries on skewed, wide or keyless tables must not take many times the memory budget."""

import json
import subprocess
import unittest

from harness import BUILD, ProgramTest, command, main

SANITIZED = "ISKRA_SANITIZE:STRING=\n" not in (BUILD / "CMakeCache.txt").read_text()


@unittest.skipIf(SANITIZED, "sanitizers take memory of their own")
class TablesMemoryTest(ProgramTest):
    def row_of(self, query):
        """The row of a query in tables_probe.cpp, on one rank with a budget of 64 MB."""
        measured = "env", "ISKRA_MEMORY=64M", "time", "--format=%M", "--output=peak"
        result = subprocess.run(
            [*measured, *command("tables-probe", query)],
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=300,
        )
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertLess(int((self.folder / "peak").read_text()) / 1024, 128)
        return json.loads(result.stdout)

    def test_with_column_on_each_of_many_columns(self):
        self.assertEqual(self.row_of("many-columns"), [2000 * sum(range(301))])

    def test_join_with_millions_of_null_keys(self):
        total = sum(range(3_000_000))
        self.assertEqual(self.row_of("null-keys"), [5_999_000, total, total])

    def test_join_with_a_hot_key_on_both_sides(self):
        self.assertEqual(self.row_of("hot-key"), [5000 * 5000 + 1000, 0])

    def test_join_with_one_key_over_the_budget_on_both_sides(self):
        self.assertEqual(self.row_of("huge-key"), [6_000_000, 5_999_999])

    def test_greatest_of_long_texts(self):
        self.assertEqual(self.row_of("long-texts"), [3000, 3000 * 100_000, 13_000])

    def test_join_without_keys(self):
        self.assertEqual(self.row_of("no-keys"), [50_000_000, 9998])

    def test_join_without_keys_of_sides_over_the_budget(self):
        self.assertEqual(self.row_of("no-keys-wide"), [6, 6 * 200_000])


if __name__ == "__main__":
    main()
