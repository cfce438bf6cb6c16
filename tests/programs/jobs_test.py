import json
import os
import pty
import subprocess
from collections import Counter

from harness import ProgramTest, command, main


class Failures(ProgramTest):
    def test_one_rank_throws(self):
        for ranks in (2, 4):
            result = self.launch("probe", "one-rank-throws", ranks=ranks, timeout=10)
            self.assert_fails(result, "bad reading 937", f"rank {ranks - 1}")

    def test_a_rank_that_goes_its_own_way_ends_the_job(self):
        for ranks in (2, 3, 5):
            self.assert_fails(
                self.launch("probe", "throw-outside", ranks=ranks), "gave up", "rank 1"
            )
            result = self.launch("probe", "leave-early", ranks=ranks)
            self.assert_fails(result, "rank 0 is in count", "rank 1 is in the end of the program")

    def test_a_crash_leaves_no_scratch_file(self):
        result = self.launch(
            "probe", "crash", ranks=2, ISKRA_MEMORY="1K", ISKRA_SCRATCH=str(self.folder)
        )
        self.assertEqual(result.returncode, 137)
        self.assertEqual(list(self.folder.iterdir()), [])


class Ranks(ProgramTest):
    def test_a_program_may_use_mpi_itself(self):
        for ranks in (None, 1, 2, 3, 5):
            self.assertEqual(self.output("own-mpi", ranks=ranks), "100 keys\nmessage 42\n")

    def test_waiting_ranks_sleep(self):
        for ranks in (2, 3, 5):
            self.assertGreater(int(self.output("probe", "naps", ranks=ranks)), 10)


class Watching(ProgramTest):
    def test_the_trace_has_each_ranks_stages(self):
        self.output(
            "probe", "sort", 100_000, ranks=2, ISKRA_PROFILE="trace.json", ISKRA_MEMORY="1K"
        )
        stages = [
            e
            for e in json.loads((self.folder / "trace.json").read_text())["traceEvents"]
            if e["ph"] == "X"
        ]
        self.assertEqual({stage["pid"] for stage in stages}, {0, 1})
        totals = sum((Counter(stage["args"]) for stage in stages), Counter())
        self.assertEqual(totals["rows_shuffled"], 100_000)
        for name in ("rows", "bytes_sent", "bytes_spilled", "seconds_waiting"):
            self.assertGreater(totals[name], 0)

    def test_progress_shows_only_on_a_terminal(self):
        self.assertEqual(self.launch("probe", "slow").stderr, "")
        probe = command("probe", "slow")
        ways = [probe, command("iskra", "run", "--ranks", 1, "--", *probe)]
        if b") 4." in subprocess.check_output(["mpirun", "--version"]):
            ways.append(command("probe", "slow", ranks=1))
        for words in ways:
            screen, terminal = pty.openpty()
            subprocess.run(
                words,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=terminal,
                timeout=60,
                check=True,
            )
            os.set_blocking(screen, False)
            self.assertRegex(os.read(screen, 9999).decode(), r"foreach of range.*\[#+\.*\]")
            os.close(screen)
            os.close(terminal)


class Examples(ProgramTest):
    def test_word_count(self):
        text = self.write("text.txt", "to be or\tnot to be\n  to see\n" * 5000)
        for ranks in (1, 2, 3, 5):
            lines = self.output("word-count", text, ranks=ranks).splitlines()
            self.assertEqual(lines[:2], ["15000 to", "10000 be"])
            self.assertCountEqual(lines[2:], ["5000 or", "5000 not", "5000 see"])

    def test_page_rank(self):
        links = {page: {page * page % 97, (page + 1) % 3000} for page in range(3000)}
        ranks_of = dict.fromkeys(links, 1.0)
        for _ in range(20):
            received = dict.fromkeys(links, 0.0)
            for page, targets in links.items():
                for target in targets:
                    received[target] += ranks_of[page] / len(targets)
            ranks_of = {page: 0.15 + 0.85 * share for page, share in received.items()}
        best = sorted(ranks_of.items(), key=lambda entry: -entry[1])[:10]
        graph = self.write(
            "graph.txt", "# links\n" + "".join(f"{a} {b}\n" for a in links for b in links[a]) * 2
        )
        for ranks in (1, 2, 3, 5):
            lines = self.output("page-rank", graph, ranks=ranks).splitlines()
            self.assertEqual(lines, [f"{rank:.6f} {page}" for page, rank in best])


if __name__ == "__main__":
    main()
