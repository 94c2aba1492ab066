"""Two parts of a program's cost that can mislead: libc's string routines, and the dynamic loader.

The routines read a vector at a time, and take a longer path near the end of a page. So any edit that moves a
static string can change their count, in the same way under every seed. The loader can be most of a small
program's cost, and so dilute a change in the program's own work.
"""

import re
from functools import cache

from cgci.model.profile import Function
from cgci.profiles import names

_STRING_ROUTINES = frozenset(
    """
    bcmp bzero index rindex memchr memcmp memcmpeq memcpy memmove mempcpy memrchr memset rawmemchr
    stpcpy stpncpy strcasecmp strcat strchr strchrnul strcmp strcpy strcspn strlen strncasecmp strncat
    strncmp strncpy strnlen strpbrk strrchr strspn strstr
    wcpcpy wcpncpy wcscat wcschr wcscmp wcscpy wcslen wcsncat wcsncmp wcsncpy wcsnlen wcsrchr
    wmemchr wmemcmp wmemset
    """.split()  # noqa: SIM905
)
# Cachegrind names no objects, so there the loader is known by the names and files in glibc's debug
# information. That misses a thousand instructions or so.
_LOADER_OBJECT = re.compile(r"/ld-[^/]*\.so[^/]*$")
_LOADER_FILE = re.compile(r"^\./elf/|/(dl-[\w-]+|rtld)\.[chS]$")


@cache
def is_string_routine(symbol: str) -> bool:
    """Return whether a symbol is one of the routines, in any spelling, such as `__memcpy_chk_avx2`."""
    name = names.as_called(names.fold(symbol))
    return name.lstrip("_").removesuffix("_chk").removesuffix("_l") in _STRING_ROUTINES


@cache
def is_in_loader(function: Function) -> bool:
    """Return whether a function is the dynamic loader's."""
    # The loader has its own string routines. Unlike libc's, their names have no suffix for a kind of CPU.
    is_own_routine = function.name in _STRING_ROUTINES and "sysdeps/" in function.file
    return is_own_routine or bool(
        _LOADER_FILE.search(function.file) or _LOADER_OBJECT.search(function.object)
    )
