// A table of coefficients gives way to virtual calls on objects of random types.
struct Shape {
  virtual long area(long side) const = 0;
};
template <int Factor> struct Regular : Shape {
  long area(long side) const override { return Factor * side; }
};
Regular<2> a;
Regular<3> b;
Regular<5> c;
Regular<9> d;
const Shape *shapes[] = {&a, &b, &c, &d};
long factors[] = {2, 3, 5, 9};
int main() {
  long total = 0;
  for (long side = 0; side < 1000000; side++) {
#if SLOW
    total += shapes[next_random() % 4]->area(side);
#else
    total += factors[next_random() % 4] * side;
#endif
  }
  printf("%ld %lu\n", total, other_work(1000000));
}
