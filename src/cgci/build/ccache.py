"""Let the sides share object files through ccache, which goes by content. They never share a folder.

Each compiler's name on PATH is given a wrapper script, so that this works with any build system.
"""

import os
import re
import shlex
import shutil
from collections.abc import Mapping
from pathlib import Path

_COMPILERS = ("cc", "c++", "gcc", "g++", "clang", "clang++")
_MAX_CACHE_SIZE = "700M"
_PREPROCESSOR_NAME = "cgci-preprocess"

# In these scripts, `_fill_in` replaces each @name@.
_COMPILER_WRAPPER = r"""#!/bin/bash
# Cache a plain compilation of one C or C++ file within the tree. Pass anything else to the real compiler.
compiler=@compiler@ tree=@tree@ locks=@locks@
compiles= sources=() object= absolute=() previous=

for word; do
  case $previous:$word in
    -o:"$tree"/* | -o:[!/-]*) object=$word ;;
    # The output goes somewhere else, or this is not a plain compilation whose arguments can all be seen.
    -o:* | *:-o?* | *:-[xBES]* | *:@*) exec "$compiler" "$@" ;;
    # The tree's path could not be put back into the output.
    *:*pch* | *:-flto* | *:-fmodule* | *:-*prefix-map* | *:-gz* | *:-gsplit-dwarf) exec "$compiler" "$@" ;;
    # The compiler reads or writes further files.
    *:-fprofile* | *:--coverage | *:-fopt-info*=* | *:-fplugin* | *:-fsave-opt* | *:-Wa,-I*)
      exec "$compiler" "$@" ;;
    *:-c) compiles=1 ;;
    *.[cC] | *.cc | *.cpp | *.cxx) sources+=("$word") ;;&
    # ccache makes paths relative, so that the trees match. These flags make `__FILE__` absolute again, for
    # programs that find their data by it.
    *"$tree"*) absolute=("-fmacro-prefix-map==$PWD/" -fmacro-prefix-map=/=/) ;;
  esac
  previous=$word
done
[[ $compiles && ${#sources[@]} == 1 && $PWD/ == "$tree"/* && -w $locks ]] || exec "$compiler" "$@"

# Old compilers lack -fmacro-prefix-map. A file with the compiler's name records that this one has it.
[[ -e $locks/${0##*/} ]] || "$compiler" -E -fmacro-prefix-map=/=/ -xc /dev/null &>/dev/null ||
  exec "$compiler" "$@"
: >"$locks/${0##*/}"

# The lock is named for the command without the tree's path, so both sides take the same one. It makes the
# second side wait for the first one's object, where both would compile it at once.
name=${sources##*/} task="$PWD $*"
read -r lock _ < <(cksum <<<"${task//"$tree"}")

# Direct mode is off, because only the preprocessor can tell which files differ through `__FILE__`.
unset "${!CCACHE_@}"
CCACHE_DIR=@cache_folder@ CCACHE_MAXSIZE=@max_size@ CCACHE_CONFIGPATH=/dev/null CCACHE_BASEDIR=$tree \
  CCACHE_NODIRECT=1 CCACHE_TEMPDIR=$locks CCACHE_EXTRAFILES=$locks/settings \
  CCACHE_PREFIX_CPP=@preprocess@ \
  @flock@ --close "$locks/$lock" @ccache@ "$compiler" "$@" "${absolute[@]}" \
  "-fdebug-prefix-map=$tree=@placeholder@" || exit

# Cached debug information has a placeholder for the tree, of the same length, which each side fills in.
object=${object:-${name%.*}.o}
[[ ! -f $object ]] || LC_ALL=C sed --in-place "s:@placeholder@:$tree:g" -- "$object"
"""

_PREPROCESSOR_WRAPPER = r"""#!/bin/bash
# ccache does not see the files that inline assembly includes, and the directive may come from a header or a
# macro. So fail if the preprocessed text has one, which makes ccache leave the file to the real compiler.
directive='incbin|\.include\b|\.inc" *"' output= previous=
for word; do
  [[ $previous == -o ]] && output=$word
  previous=$word
done
if [[ $output ]]; then
  "$@" || exit
else # An older ccache reads stdout.
  output=$(mktemp) || exit
  trap 'rm -f "$output"' EXIT
  "$@" >"$output" && cat "$output" || exit
fi
LC_ALL=C grep -qiE "$directive" -- "$output"
[[ $? == 1 ]]
"""

_CCACHE_WRAPPER = r"""#!/bin/sh
# A build that calls ccache itself would keep a compiler's wrapper from caching, so go straight to that.
case $1 in @wrapper_folder@/* | @wrapped_names@) exec "$@" ;; esac
exec @ccache@ "$@"
"""


def environment_for(tree: Path, folder: Path, env: Mapping[str, str]) -> dict[str, str]:
    """Write the wrappers for one side's `tree`, and return `env` with them first on its PATH.

    ccache keeps its objects in `folder`. Where ccache or flock is not installed, `env` is returned unchanged.
    """
    path = env.get("PATH", os.defpath)
    ccache, flock = shutil.which("ccache", path=path), shutil.which("flock", path=path)
    if not ccache or not flock:
        return dict(env)
    wrapper_folder = tree / ".git/compilers"
    locks = tree.with_name("compiling")  # Both sides use this folder.
    wrapper_folder.mkdir(exist_ok=True)
    locks.mkdir(exist_ok=True)
    (locks / "settings").write_text(_hidden_settings(env))

    scripts = {
        name: _fill_in(
            _COMPILER_WRAPPER,
            compiler=shlex.quote(compiler),
            tree=shlex.quote(str(tree)),
            locks=shlex.quote(str(locks)),
            cache_folder=shlex.quote(str(folder)),
            max_size=_MAX_CACHE_SIZE,
            flock=shlex.quote(flock),
            ccache=shlex.quote(ccache),
            preprocess=shlex.quote(str(wrapper_folder / _PREPROCESSOR_NAME)),
            placeholder="/cgci-tree".ljust(len(bytes(tree)), "_"),
        )
        for name, compiler in _compilers_to_wrap(env, path).items()
    }
    scripts["ccache"] = _fill_in(
        _CCACHE_WRAPPER,
        wrapper_folder=shlex.quote(str(wrapper_folder)),
        wrapped_names=" | ".join(map(shlex.quote, scripts)) or "''",
        ccache=shlex.quote(ccache),
    )
    scripts[_PREPROCESSOR_NAME] = _PREPROCESSOR_WRAPPER
    for name, script in scripts.items():
        (wrapper_folder / name).write_text(script)
        (wrapper_folder / name).chmod(0o755)
    return {**env, "PATH": f"{wrapper_folder}:{path}"}


def _fill_in(script: str, **values: str) -> str:
    """Replace each @name@ in `script` with its value, which must already be quoted for the shell."""
    return re.sub(r"@(\w+)@", lambda field: values[field[1]], script)


def _hidden_settings(env: Mapping[str, str]) -> str:
    """Describe what changes the code without showing in a command, so that ccache can add it to its key.

    The CPU is part of that, since `-march=native` stands for it.
    """
    cpu = re.findall(r"^(?:model|flags|Features).*", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return repr([sorted(set(cpu)), env.get("CCC_OVERRIDE_OPTIONS")])


def _compilers_to_wrap(env: Mapping[str, str], path: str) -> dict[str, str]:
    """Map the usual compilers' names, and one such as `gcc-13` in CC or CXX, to the installed programs."""
    names = set(_COMPILERS)
    for variable in ("CC", "CXX"):
        words = env.get(variable, "").split()
        if words and words[0].startswith(_COMPILERS) and "/" not in words[0]:
            names.add(words[0])
    programs = {name: _find_real_compiler(name, path) for name in names}
    return {name: program for name, program in programs.items() if program}


def _find_real_compiler(name: str, path: str) -> str | None:
    """Return the first program of that name in an absolute folder of `path` that is not a link to ccache."""
    for folder in path.split(":"):
        if folder.startswith("/"):
            program = shutil.which(name, path=folder)
            if program and Path(program).resolve().name != "ccache":
                return program
    return None
