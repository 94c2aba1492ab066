from cgci.languages.outline import Outline

CPP = """\
#define TWICE(x) \\
  (2 * (x))
namespace app {
constexpr int kSize = 4;  // } not a brace
struct Box {
  int width = 0;
  Box &operator=(const Box &other);
  void grow(int by = 1) const noexcept { char brace = '}'; }
};
template <class T>
static T *
make(T seed) {
  const int local = 3;
  return [&] { return "{"; }();
}
}
"""
RUST = """\
const TABLE: [u8; 2] = [
    1, 2];
impl<'a, F: Fn(u8)> Reader<'a, F> {
    #[inline]
    fn take(&'a self, bytes: [u8; 4]) -> &'a str {
        if true { "" } else { "}" }
    }
}
"""


def spans(extents):
    return [(name, lines[0], lines[-1]) for name, lines in extents]


def test_cpp():
    assert spans(Outline(CPP).functions) == [("grow", 8, 8), ("make", 10, 15)]
    assert spans(Outline(CPP).definitions) == [("TWICE", 1, 2), ("kSize", 4, 4)]


def test_rust():
    assert spans(Outline(RUST).functions) == [("take", 4, 7)]
    assert spans(Outline(RUST).definitions) == [("TABLE", 1, 2)]
