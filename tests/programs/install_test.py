import subprocess

from harness import BUILD, ProgramTest, main

PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(outside CXX)
find_package(iskra REQUIRED)
add_executable(outside main.cpp)
target_link_libraries(outside PRIVATE iskra::engine iskra::mllib)
"""

PROGRAM = """
#include <iskra/mllib.hpp>
int main(int argc, char** argv) {
  return iskra::run(argc, argv, [](iskra::Context& sc) {
    const auto points = sc.range(10).map([](double x) { return iskra::LabeledPoint{x * x, {x}}; });
    const auto model = iskra::DecisionTree::trainRegressor(points);
    if (sc.isRoot()) fmt::print("{}", model.predict({7}));
  });
}
"""


class Install(ProgramTest):
    def test_an_outside_program_builds_against_the_installed_copy(self):
        self.write("CMakeLists.txt", PROJECT)
        self.write("main.cpp", PROGRAM)
        for arguments in (
            ["--install", BUILD, "--prefix", "prefix"],
            ["-B", "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={self.folder}/prefix"],
            ["--build", "build"],
        ):
            subprocess.run(["cmake", *arguments], cwd=self.folder, check=True)
        self.assertEqual(self.output(self.folder / "build" / "outside", ranks=2), "49")


if __name__ == "__main__":
    main()
