from harness import ProgramTest, main

MIB = 1 << 20


class Scale(ProgramTest):
    def test_counts_past_2_to_the_31(self):
        for ranks in (1, 2, 3, 4):
            output = self.output("probe", "count-past-31-bits", ranks=ranks)
            self.assertEqual(output, "2200000000 2419999998900000000 2199999999\n")

    def test_more_than_2_gib_move_between_two_ranks(self):
        self.assertEqual(
            self.output("probe", "move-past-31-bits", ranks=2), "2200 2306867200 true\n"
        )

    def test_ten_times_the_budget_gives_the_same_result_within_it(self):
        budget = 64 * MIB
        rows = 10 * 2 * budget // 16

        def run(operation, count, **environment):
            output = self.output("probe", operation, count, ranks=2, **environment)
            return map(int, output.split())

        _, idle, _ = run("sort", 10)
        for operation in ("sort", "reduce", "join"):
            with self.subTest(operation):
                expected, _, _ = run(operation, rows)
                digest, peak, spilled = run(operation, rows, ISKRA_MEMORY=str(budget))
                self.assertEqual(digest, expected)
                self.assertGreater(spilled, 5 * budget)
                self.assertLess(peak, 1.25 * budget + idle)


if __name__ == "__main__":
    main()
