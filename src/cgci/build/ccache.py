"""Let the sides share object files through ccache, which goes by content. They never share a folder."""

import os
import re
import shlex
import shutil
from collections.abc import Mapping
from pathlib import Path

_COMPILERS = ("cc", "c++", "gcc", "g++", "clang", "clang++")
_LARGEST = "700M"

# It stands in for a compiler on PATH, and caches only plain compilations of C and C++ within the tree.
# - ccache makes paths relative, so that the trees match. `__FILE__` is made absolute again, for programs that
#   find their data by it. Only the preprocessor can then tell which files differ, hence no direct mode.
# - Cached debug information has a placeholder for the tree, of the same length, which each side fills in.
# - The lock makes the second side wait for the first one's object, where both would compile it at once.
_STAND_IN = """\
#!/bin/bash
compiler={compiler} tree={tree} locks={locks} compiles= sources=() object= absolute=() previous=
for word; do
  case $previous:$word in
    -o:"$tree"/* | -o:[!/-]*) object=$word ;;
    -o:* | *:-o?* | *:-[xBES]* | *:@* | *:*pch* | *:-flto* | *:-fmodule* | *:-*prefix-map* | *:-gz* | \\
      *:-gsplit-dwarf | *:-fprofile* | *:--coverage | *:-fopt-info*=* | *:-fplugin* | *:-fsave-opt* | \\
      *:-Wa,-I*) exec "$compiler" "$@" ;;
    *:-c) compiles=1 ;;
    *.[cC] | *.cc | *.cpp | *.cxx) sources+=("$word") ;;&
    *"$tree"*) absolute=("-fmacro-prefix-map==$PWD/" -fmacro-prefix-map=/=/) ;;
  esac
  previous=$word
done
[[ $compiles && ${{#sources[@]}} == 1 && $PWD/ == "$tree"/* && -w $locks ]] || exec "$compiler" "$@"
# ccache does not see what inline assembly includes, and old compilers lack a flag.
grep -qsF .include -- "$sources" && exec "$compiler" "$@"
[[ -e $locks/${{0##*/}} ]] || "$compiler" -E -fmacro-prefix-map=/=/ -xc /dev/null &>/dev/null ||
  exec "$compiler" "$@"
: >"$locks/${{0##*/}}"

name=${{sources##*/}} task="$PWD $*"
read -r lock _ < <(cksum <<<"${{task//"$tree"}}")
unset "${{!CCACHE_@}}"
CCACHE_DIR={folder} CCACHE_MAXSIZE={largest} CCACHE_CONFIGPATH=/dev/null CCACHE_BASEDIR=$tree \\
  CCACHE_NODIRECT=1 CCACHE_TEMPDIR=$locks CCACHE_EXTRAFILES=$locks/settings \\
  {flock} --close "$locks/$lock" {ccache} "$compiler" "$@" "${{absolute[@]}}" \\
  "-fdebug-prefix-map=$tree={placeholder}" || exit
object=${{object:-${{name%.*}}.o}}
[[ ! -f $object ]] || LC_ALL=C sed --in-place "s:{placeholder}:$tree:g" -- "$object"
"""
# A build that calls ccache itself would keep the stand-in from caching.
_OWN_CCACHE = """\
#!/bin/sh
case $1 in {stand_ins}/* | {names}) exec "$@" ;; esac
exec {ccache} "$@"
"""


def environment_for(tree: Path, folder: Path, env: Mapping[str, str]) -> dict[str, str]:
    """`env`, with stand-ins first on its PATH. Unchanged where ccache is not installed."""
    path = env.get("PATH", os.defpath)
    ccache, flock = (shutil.which(tool, path=path) for tool in ("ccache", "flock"))
    if not ccache or not flock:
        return dict(env)
    stand_ins, locks = tree / ".git/compilers", tree.with_name("compiling")
    stand_ins.mkdir(exist_ok=True)
    locks.mkdir(exist_ok=True)
    # What changes the code without showing in a command: `-march=native` stands for this CPU.
    cpu = re.findall(r"^(?:model|flags|Features).*", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    (locks / "settings").write_text(repr([sorted(set(cpu)), env.get("CCC_OVERRIDE_OPTIONS")]))
    chosen = {env[name].split()[0] for name in ("CC", "CXX") if env.get(name, "").strip()}
    places = {"tree": tree, "folder": folder, "locks": locks, "ccache": ccache, "flock": flock}
    quoted = {name: shlex.quote(str(place)) for name, place in places.items()}
    quoted["placeholder"] = "/cgci-tree".ljust(len(bytes(tree)), "_")
    scripts = {
        name: _STAND_IN.format(compiler=shlex.quote(compiler), largest=_LARGEST, **quoted)
        for name in {*_COMPILERS, *(name for name in chosen if name.startswith(_COMPILERS))}
        if "/" not in name and (compiler := _real(name, path))
    }
    names = " | ".join(map(shlex.quote, scripts)) or "''"
    scripts["ccache"] = _OWN_CCACHE.format(stand_ins=shlex.quote(str(stand_ins)), names=names, **quoted)
    for name, script in scripts.items():
        (stand_ins / name).write_text(script)
        (stand_ins / name).chmod(0o755)
    return {**env, "PATH": f"{stand_ins}:{path}"}


def _real(name: str, path: str) -> str | None:
    found = filter(
        None, (shutil.which(name, path=folder) for folder in path.split(":") if folder.startswith("/"))
    )
    return next((program for program in found if Path(program).resolve().name != "ccache"), None)
