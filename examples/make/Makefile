CFLAGS = -std=c11 -Wall -Isrc

wrap-bench: bench/wrap_bench.o src/wrap.o
	$(CC) $(LDFLAGS) -o $@ $^

bench/wrap_bench.o src/wrap.o: src/wrap.h

.PHONY: bench
bench: wrap-bench
	./wrap-bench 72
