"""The rules of C and C++, which are one language here because a header may be either."""

import re

from cgci.languages.language import Language
from cgci.languages.outline import Outline

# In a demangled name, the brackets in these do not pair up, and the spaces do not end a return type.
OPERATOR = re.compile(r"operator(?:\(\)|\[\]|<=>|<<=?|>>=?|->\*?|[<>]=?| ?(?:new|delete)(?:\[\])?| [\w:]+)")
ANONYMOUS_NAMESPACE = "(anonymous namespace)"
PARAMETERS = "\0"  # stands for a list in parentheses, in a name that is being shortened

_CLONE_SUFFIX = (
    r"\.(?:part|isra|constprop|cold|llvm|lto_priv|localalias|specialized|argprom|argelim|__uniq)(?:\.\d+)*"
)
_CPU_VARIANT = re.compile(r"^__(\w+?)_(avx|sse|ssse|evex|erms|fma|generic|aarch64)\w*$")


def strip_signature(name: str) -> str:
    """Return a name without its return type, its qualifiers and the standard library's inline namespaces.

    `name` must have no template arguments, and `PARAMETERS` in place of each list in parentheses."""
    function, *after_parameters = re.sub(rf"^decltype ?{PARAMETERS} ?", "", name).split(PARAMETERS)
    # What follows the parameters is a qualifier or a local name. What precedes the name is its return type.
    local_name = "".join(part[part.index("::") :] for part in after_parameters if "::" in part)
    if after_parameters:
        function = re.sub(r"^.*(?<!operator)[ ][*&]*(?=\S)", "", function.strip())
    return re.sub(r"::(?=::|$)|(?<=std)::__(cxx11|1)(?=::)", "", function + local_name).strip()


def _strip_cpu_variant(name: str) -> str:
    """Return the name that source uses: a call to `memcpy` may reach `__memcpy_avx_unaligned_erms`."""
    return _CPU_VARIANT.sub(r"\1", name)


def _outline(text: str) -> Outline:
    from cgci.languages.c_cpp_outline import CppOutline  # Most runs read no source.

    return CppOutline(text)


LANGUAGE = Language(
    unit_suffixes=(".c", ".cc", ".cpp", ".cxx", ".c++", ".C", ".m", ".mm"),
    suffixes=(".c", ".h", ".cc", ".hh", ".cpp", ".hpp", ".cxx", ".hxx", ".inl", ".inc", ".ipp", ".tcc"),
    outline=_outline,
    decoration_patterns=(
        r" \[clone [^\]]*\]",
        rf"(?:{_CLONE_SUFFIX})+(?!\w)",
        r"@@?[A-Z]+[A-Z_]*_[\d.]+\w*",  # a version, as in memcpy@@GLIBC_2.14
    ),
    closure_patterns=(r"::\{+(lambda|\$_\d+).*", r"::\$_\d+::.*"),
    bare_closure_names=("operator()", "_FUN", "__invoke"),
    name_as_called=_strip_cpu_variant,
    library_file_patterns=(r"/include/c\+\+/", r"/\.conan2?/", "/_deps/", "/vcpkg"),
    library_name_patterns=("std::", "__gnu_cxx::", r"\(below main\)", "_start$"),
    allocator_patterns=(r"(__libc_|je_|_rjem_|mi_|tc_)?([mc]alloc|realloc|aligned_alloc|(posix_)?memalign)",),
)
