import pytest

from cgci.model.profile import Function, Profile
from cgci.profiles import identity, names


@pytest.mark.parametrize(
    ("spelt", "folded"),
    [
        ("insert.part.0'2", "insert"),
        ("insert.constprop.0.isra.0.cold", "insert"),
        ("f(int) [clone .isra.0] [clone .cold]", "f(int)"),
        ("walk.llvm.1234567", "walk"),
        ("memcpy@@GLIBC_2.14", "memcpy"),
        ("app::run::h0123456789abcdef", "app::run"),
        ("0x0000000000401000'2", names.UNNAMED),
        ("<method 'read' of 'file' objects>", "<method 'read' of 'file' objects>"),
        ("fib.part.0'2'operator<(A)'main", "fib"),
        ("call::<for<'a> fn(&'a u8) -> u8>'main", "call::<for<'a> fn(&'a u8) -> u8>"),
        ("main.partition", "main.partition"),
    ],
)
def test_fold(spelt, folded):
    assert names.fold(spelt) == folded


@pytest.mark.parametrize(
    ("whole", "short"),
    [
        ("std::vector<int, std::allocator<int> >::push_back(int const&)", "std::vector::push_back"),
        ("unsigned long const* app::find<char>(char (*)[4]) const", "app::find"),
        ("decltype ({parm#1}(0)) app::Arg<X>::visit<Y>(Y&&) const", "app::Arg::visit"),
        ("(anonymous namespace)::step(int)", "step"),
        ("bool app::operator< <int>(A<int>, A<int>)", "app::operator<"),
        ("std::ostream& operator<<(std::ostream&, A const&)", "operator<<"),
        ("app::A::operator()(int) const", "app::A::operator()"),
        ("operator new(unsigned long)", "operator new"),
        ("app::name[abi:cxx11](int)", "app::name"),
        ("run(int)::{lambda(char)#2}::operator()(char) const", "run::{lambda}::operator()"),
        ("<app::Number as core::convert::From<f64>>::from", "app::Number::from"),
        ("app::convert::<impl core::convert::From<f64> for app::Value>::from", "app::Value::from"),
        ("<alloc::vec::Vec<fn(u8) -> u8>>::extend::<app::Iter>", "alloc::vec::Vec::extend"),
        ("(below main)", "(below main)"),
    ],
)
def test_shorten(whole, short):
    assert names.shorten(whole) == short


def test_rows_join_inlined_code_and_moves_but_not_namesakes():
    def profile(root, *rows):
        return Profile(["Ir"], {Function("", f"{root}/{file}", name): [cost] for file, name, cost in rows})

    base = profile("/b", ("a.c", "step", 1), ("b.c", "step", 2), ("old.c", "f.part.0", 4), ("inl.h", "f", 8))
    head = profile("/h", ("a.c", "step", 2), ("b.c", "step", 1), ("new.c", "f", 12))
    rows = {
        row.function[1:]: [row.costs(side)["Ir"] for side in (0, 1)]
        for row in identity.line_up([base, head], ["/b", "/h"])
    }
    assert rows == {("a.c", "step"): [1, 2], ("b.c", "step"): [2, 1], ("new.c", "f"): [12, 12]}
