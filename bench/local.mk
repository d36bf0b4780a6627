# To run some parts only: make bench PARTS='hits start'
PARTS =

bench: all
	@$(srcdir)/bench/run --ptap ./ptap $(PARTS)

.PHONY: bench

# Naming the folder would name the target above.
EXTRA_DIST += $(wildcard $(srcdir)/bench/*)
