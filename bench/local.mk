# To run some parts only: make bench PARTS='hits start'
PARTS =

bench: all
	@$(srcdir)/bench/run --ptap ./ptap $(PARTS)

.PHONY: bench

EXTRA_DIST += bench
