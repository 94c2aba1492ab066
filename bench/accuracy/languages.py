"""How each language is built and run, and how it spells the harmless edits."""

import os
import shutil
import sys
from dataclasses import dataclass, replace

# The first on PATH may be a version manager's shell script, which would be measured too.
INTERPRETER = shutil.which("python3", path=os.defpath) or sys.executable


@dataclass(frozen=True)
class Language:
    """`$name` in a template is filled in by its user."""

    name: str
    build: str
    run: str
    function: str  # matches a function's first line, and captures its name
    comment: str
    unused_function: str
    unused_strings: str
    unused_data: str
    larger_frame: str
    needs_prototypes: bool = False
    is_python: bool = False


# Unused things are exported or marked as used, or the compiler would drop them and nothing would move.
C = Language(
    name="C",
    build="cc -O2 -g -pthread $source -o program",
    run="./program",
    function=r"\w[^(\n]*?(\w+)\(.*\) \{\n",
    comment="//",
    unused_function="int spare_$n(int x) {\n  while (x % 97 > $n) x = x * 31 + 7;\n  return x;\n}",
    unused_strings="const char *spare_texts[] = {$texts};",
    unused_data="char spare_data[$size] = {1};",
    larger_frame='  char spare[$size];\n  __asm__ volatile("" : "=m"(spare));',
    needs_prototypes=True,
)
CPP = replace(C, name="C++", build="c++ -O2 -g $source -o program")
RUST = Language(
    name="Rust",
    build="rustc --edition=2021 -O -Cdebuginfo=1 $source -o program",
    run="./program",
    function=r"fn (\w+)",
    comment="//",
    unused_function="#[used]\nstatic SPARE_$n: fn(u32) -> u32 = |x| (x % 97..$n + 99).fold(x, |a, b| a / b);",
    unused_strings="#[used]\nstatic SPARE_TEXTS: &[&str] = &[$texts];",
    unused_data="#[used]\nstatic mut SPARE_DATA: [u8; $size] = [1; $size];",
    larger_frame="    let spare = std::mem::MaybeUninit::<[u8; $size]>::uninit();\n"
    "    std::hint::black_box(&spare);",
)
PYTHON = Language(
    name="Python, byte code",
    build=f"{INTERPRETER} -m compileall -q -b $source && mv *.pyc program",
    run=f"{INTERPRETER} program",
    function=r"def (\w+)",
    comment="#",
    unused_function="def spare_$n(x):\n    return x * 31 + $n",
    unused_strings="SPARE_TEXTS = [$texts]",
    unused_data="SPARE_DATA = bytes($size)",
    larger_frame="    if False:\n        $locals = None",
    is_python=True,
)
PYTHON_SCRIPT = replace(PYTHON, name="Python, script", build="cp $source program")
