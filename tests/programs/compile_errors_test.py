import subprocess

from harness import SOURCE, ProgramTest, main

MISTAKES = {
    "rows.map([](const std::string& text) { return text; });": "cannot be called with",
    "rows.map([](long) {});": "must return a value",
    "rows.filter([n = 0](long) mutable { return ++n > 1; });": "do not make the lambda `mutable`",
    "rows.flatMap([](long i) { return i; });": "for one element use map",
    "rows.reduceByKey(std::plus());": "needs an RDD of std::pair",
    "rows.reduce([](long a) { return a; });": "must take the result so far",
    "rows.map([](long) { return Plain(); }).collect();": "cannot be serialised",
    "rows.keyBy([](long) { return Plain(); }).groupByKey();": "a key needs `operator==`",
}


class CompileErrors(ProgramTest):
    def test_a_mistake_gives_one_worded_error(self):
        for statement, words in MISTAKES.items():
            with self.subTest(statement):
                program = self.write(
                    "mistake.cpp",
                    "#include <iskra/iskra.hpp>\nstruct Plain { int id; };\n"
                    f"void job(iskra::Rdd<long> rows) {{ {statement} }}\n",
                )
                compiler = ["c++", "-std=c++20", "-fsyntax-only", f"-I{SOURCE}/engine/include"]
                # Newer compilers quote the source under every line.
                compiler.append("-fno-diagnostics-show-caret")
                errors = subprocess.run([*compiler, program], capture_output=True, text=True).stderr
                self.assertIn(words, errors)
                self.assertEqual(errors.count("error:"), 1, errors)
                self.assertLess(len(errors.splitlines()), 18, errors)


if __name__ == "__main__":
    main()
