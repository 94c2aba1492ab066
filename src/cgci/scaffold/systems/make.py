"""GNU Make, through its database and its dry runs."""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from cgci.scaffold import flags, naming, packages, transcript
from cgci.scaffold.plan import Plan, Program
from cgci.scaffold.site import Site
from cgci.scaffold.transcript import Command

NAME = "Make"
MARKERS = ("GNUmakefile", "makefile", "Makefile")  # in the order that make tries them

_TARGET = re.compile(r"(?m)^(?<!# Not a target:\n)([^#\s.%][^:=%\n]*)::?(?: [^=\n]*)?$")
_SUFFIXES = ("", ".out", ".exe", ".bin", ".x")  # of a program
_NO_GOAL = "cgci-has-no-goal"


def propose(site: Site) -> Plan | None:
    site.require("make", "Install it: on Debian or Ubuntu, `sudo apt-get install make`.")
    # A Makefile that cannot be read fails here. One that can has nothing to do.
    idle = [f"--eval={_NO_GOAL}: ;", _NO_GOAL]
    database = site.ask(["make", "--dry-run", "--print-data-base", "--no-builtin-rules", *idle])
    targets = set(_TARGET.findall(database.rpartition("\n# Files\n")[2]))
    likely = [n for n in sorted(targets) if naming.hints_at_benchmark(n) and Path(n).suffix in _SUFFIXES]
    usual = _dry_run(site, "make")
    # The default goal can reach a program that only a pattern rule names.
    dry_runs = {goal: _dry_run(site, shlex.join(["make", goal])) for goal in likely} | {"": usual}

    everything = [command for commands in dry_runs.values() for command in commands]
    links = {command.program: command for command in reversed(everything) if command.program}
    sources = {program: _sources(site, link, everything) for program, link in links.items()}
    chosen = naming.likeliest(sorted(links), lambda program: site.clues(program.name, sources[program]))
    if not chosen:
        return None

    goals = dict.fromkeys(_goal(site, program, targets, dry_runs) for program in chosen)
    build, notes = _optimised(site, [goal for goal in goals if goal], database)
    notes += (note for program in chosen for note in flags.stripping(program.name, links[program].words))
    linked = {source for program in chosen for source in sources[program]}
    return Plan(
        build=build,
        programs=[_program(site, program, sources[program], everything) for program in chosen],
        product=frozenset(site.own(s for command in everything for s in command.sources)) - linked
        | {source for program in links.keys() - chosen for source in sources[program]},
        packages=packages.providing(word for program in chosen for word in links[program].words),
        notes=notes,
    )


def _dry_run(site: Site, build: str) -> list[Command]:
    # A second make may miss a file that the first only pretended to make.
    printed = site.ask(f"{build} --dry-run --keep-going --print-directory", may_fail=True)
    return list(transcript.commands(printed, site.root))


def _sources(site: Site, link: Command, commands: list[Command]) -> list[PurePosixPath]:
    inputs = {link.path(word) for word in link.words} - {link.output}
    compiled = [source for command in commands if command.output in inputs for source in command.sources]
    return site.own(dict.fromkeys([*link.sources, *compiled]))


def _goal(site: Site, program: Path, targets: set[str], dry_runs: dict[str, list[Command]]) -> str:
    """The program itself if it is a target, since a goal such as `bench` tends to run it too."""
    name = os.path.relpath(program, site.root)
    makers = [goal for goal, run in dry_runs.items() if any(command.program == program for command in run)]
    return name if name in targets else min(makers, key=lambda goal: len(dry_runs[goal]))


def _program(site: Site, program: Path, sources: list[PurePosixPath], commands: list[Command]) -> Program:
    """With the arguments that the Makefile gives it, if they need no shell."""
    uses = (
        c for c in commands if c.path(c.words[0]) == program and not re.search("[$`<>*]", "".join(c.words))
    )
    use = next(uses, Command(site.root, [str(program)]))
    args = [site.portable(word, use.cwd) for word in use.words[1:]]
    run = shlex.join([site.command(program, use.cwd), *args])
    return Program(program.name, run, site.locate(use.cwd), sources)


def _optimised(site: Site, goals: list[str], database: str) -> tuple[str, list[str]]:
    """The first command under which a dry run compiles everything optimised, and with debug information."""
    plain = shlex.join(["make", *goals])
    compiles = [command for command in _dry_run(site, plain) if command.sources]
    if all(command.optimises and command.keeps_debug_info for command in compiles):
        return plain, []
    needed = "-g" if all(command.optimises for command in compiles) else "-O2 -g"
    for build in _adding(site, needed, goals, database):
        changed = [command for command in _dry_run(site, build) if command.sources]
        if len(changed) == len(compiles) and all(c.optimises and c.keeps_debug_info for c in changed):
            return build, []
    return plain, [f"Found no way to add `{needed}` to every compiler command. Add it in the Makefile."]


def _adding(site: Site, needed: str, goals: list[str], database: str) -> Iterator[str]:
    """`make CFLAGS=...` would throw away the Makefile's own flags."""
    makefile = next(name for name in MARKERS if (site.root / name).exists())
    appended = shlex.join(["printf", r"override %s += " + needed + r"\n", "CFLAGS", "CXXFLAGS"])
    yield f"{appended} | {shlex.join(['make', '-f', makefile, '-f', '-', *goals])}"
    # These reach a second make too, and a rule that ignores CFLAGS.
    compilers = dict(re.findall(r"(?m)^(CC|CXX) :?= (.+)$", database))
    yield shlex.join(
        ["make", *(f"{name}={value} {needed}" for name, value in sorted(compilers.items())), *goals]
    )
