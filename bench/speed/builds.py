"""Building both sides, where one C++ file in thirty changed."""

from collections.abc import Iterator
from pathlib import Path

from comparisons import compare, in_a_tree
from suite import commit, git
from timing import CGCI, REPEATS, Cost, Row, median, median_of, timed

_FILES = 30
_BUILD = "cmake -B build -DCMAKE_BUILD_TYPE=RelWithDebInfo && cmake --build build -j $(nproc)"
_PART = """\
#include <algorithm>
#include <map>
#include <sstream>
#include <string>
#include <vector>
std::string part_{number}(const std::vector<std::string> &words) {{
  std::map<std::string, int> counts;
  for (auto &word : words) counts[word] += {step};
  std::vector<std::pair<std::string, int>> ranked(counts.begin(), counts.end());
  std::stable_sort(ranked.begin(), ranked.end(), [](auto &a, auto &b) {{ return a.second > b.second; }});
  std::ostringstream text;
  for (auto &[word, count] : ranked) text << word << ' ' << count << '\\n';
  return text.str();
}}
"""


def rows(folder: Path) -> Iterator[Row]:
    root = folder / "builds"
    root.mkdir()
    git(root, "init", "--quiet")
    files = {
        **{f"part_{number}.cpp": _PART.format(number=number, step=1) for number in range(1, _FILES)},
        "main.cpp": "int main() { for (volatile int i = 0; i < 100000; i = i + 1); }\n",
        "CMakeLists.txt": "cmake_minimum_required(VERSION 3.16)\nproject(parts CXX)\n"
        "set(CMAKE_CXX_STANDARD 17)\nfile(GLOB sources *.cpp)\nadd_executable(bench ${sources})\n",
        "cgci.toml": f'build = "{_BUILD}"\n[[benchmark]]\nname = "idle"\nrun = "build/bench"\n',
    }
    for name, text in files.items():
        (root / name).write_text(text)
    base = commit(root)
    (root / "part_1.cpp").write_text(_PART.format(number=1, step=2))
    head = commit(root)
    both = "\n".join(in_a_tree(side, _BUILD) for side in (base, head))
    # In turns, because a shared machine's speed drifts by more than this row's margin.
    turns = [(timed(both, root), compare(root, base, head, 0)) for _ in range(REPEATS)]
    clean, whole = map(median_of, zip(*turns, strict=True))
    idle = f"XDG_CACHE_HOME=$(mktemp -d -p .git) {CGCI} compare {base} {head} --build true --run /bin/true"
    rest = median(lambda: timed(idle, root))
    building = Cost(whole.wall - rest.wall, whole.cpu - rest.cpu)
    yield Row("Building both sides, one C++ file in thirty changed", clean, building, "1.7×")
