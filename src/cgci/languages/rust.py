"""The rules of Rust."""

import re

from cgci.languages.language import Language
from cgci.languages.outline import Outline

_STANDARD_MODULES = re.compile(r"^(core|alloc)(::[a-z_0-9]+)*::(?=[A-Z])")


def names_a_type(group: str, preceding: str) -> bool:
    """Tell whether a group in angle brackets is a method's type, as in `<Number as From>::from`.

    `preceding` is the name up to the group. Any other such group holds generic arguments."""
    return not preceding or (preceding.endswith("::") and group.startswith("<impl "))


def implementing_type(implementation: str) -> str:
    """Return the type in `Type as Trait` or `impl Trait for Type`, which must have no generic arguments."""
    return implementation.rpartition(" for ")[2].partition(" as ")[0].removeprefix("impl ")


def _strip_standard_modules(name: str) -> str:
    """Return the name that source uses: `Vec::push` for `alloc::vec::Vec::push`."""
    return _STANDARD_MODULES.sub("", name)


def _outline(text: str) -> Outline:
    from cgci.languages.rust_outline import RustOutline  # It loads tree-sitter, and most runs read no source.

    return RustOutline(text)


LANGUAGE = Language(
    suffixes=(".rs",),
    outline=_outline,
    telltale_patterns=(r"^[ \t]*(pub\S* )?(const |async |unsafe )*fn \w+[(<]",),
    decoration_patterns=(r" \(\.llvm\.\d+\)", r"::h[0-9a-f]{16}\b"),
    binary_decoration_patterns=(r"-[0-9a-f]{16}(?=\.|$)",),  # Cargo's hash
    closure_patterns=(r"::\{+closure.*",),
    name_as_called=_strip_standard_modules,
    library_file_patterns=(
        r"^/(rustc|rust/deps)/(?!src/)",
        r"/\.(cargo|rustup)/",
        "/cargo/registry/",
        r"/rustc-[^/]+/(library|vendor)/",  # a distribution's build of Rust
    ),
    library_name_patterns=("(std|core|alloc|hashbrown)::", "__rust"),
)
