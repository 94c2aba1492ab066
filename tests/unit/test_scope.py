import pytest

from cgci.profiles.project_code import ProjectCode


@pytest.mark.parametrize(
    ("path", "is_ours"),
    [
        ("/usr/src/app/src/main.rs", True),
        ("/home/me/rustc-hash/src/lib.rs", True),
        ("/rustc/59807616e1fa/library/std/src/rt.rs", False),
        ("/usr/src/rustc-1.85.1/library/std/src/rt.rs", False),
        ("/builddir/build/BUILD/rustc-1.85.1-src/library/core/src/ops/range.rs", False),
        ("/usr/include/c++/14/bits/vector.tcc", False),
    ],
)
def test_without_a_repository_a_standard_library_is_known_by_its_path(path, is_ours):
    assert ProjectCode("").has_file(path) == is_ours
