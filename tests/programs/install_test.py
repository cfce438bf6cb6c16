"""Builds the starter and the manual's programs against an installed copy, and runs them."""

import os
import re
import shutil
import subprocess

from harness import BUILD, SOURCE, ProgramTest, main

PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(outside CXX)
find_package(iskra REQUIRED)
add_subdirectory(starter)
file(GLOB sources *.cpp)
foreach(source ${sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE iskra::mllib)
endforeach()
"""


def blocks(language, pages):
    pattern = re.compile(f"^```{language}\n(.*?)^```", re.DOTALL | re.MULTILINE)
    return [block for page in pages for block in pattern.findall(page.read_text())]


class Install(ProgramTest):
    def run_here(self, *command):
        path = f"{self.folder}/prefix/bin:{os.environ['PATH']}"
        subprocess.run(command, cwd=self.folder, env=os.environ | {"PATH": path}, check=True)

    def test_the_manual_and_the_starter_work_with_the_installed_copy(self):
        self.run_here("cmake", "--install", BUILD, "--prefix", "prefix")
        shutil.copytree(self.folder / "prefix/share/doc/iskra/starter", self.folder / "starter")
        programs = blocks("cpp", [SOURCE / "README.md", *sorted(SOURCE.glob("docs/*.md"))])
        self.assertGreater(len(programs), 2)
        for index, program in enumerate(programs):
            self.write(f"example{index}.cpp", program)
        self.write("CMakeLists.txt", PROJECT)
        prefix = f"-DCMAKE_PREFIX_PATH={self.folder}/prefix"
        self.run_here("cmake", "-B", "build", "-G", "Ninja", prefix)
        self.run_here("cmake", "--build", "build")

        for script in blocks("sh", [SOURCE / "docs/tutorial.md"]):
            self.run_here("bash", "-euc", script)
        for index, program in enumerate(programs):
            ranks = 2 if "iskra::run" in program else None
            output = self.output(self.folder / f"build/example{index}", ranks=ranks)
            self.assertIn(re.search("// Prints: (.*)", program)[1], output.splitlines())
        starter = self.folder / "build/starter/starter"
        self.assertIn("prediction", self.output(starter, "houses.csv", "area", "price", ranks=3))


if __name__ == "__main__":
    main()
