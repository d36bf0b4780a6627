# The demo's flags are its own: it is to be optimised, with debuginfo and no frame pointers.
examples/demo/shop: examples/demo/shop.c
	$(AM_V_CC)$(MKDIR_P) $(@D) && $(CC) -O2 -g -fomit-frame-pointer -pthread $(WARNING_CFLAGS) \
		-o $@ $(srcdir)/examples/demo/shop.c

CLEANFILES += examples/demo/shop

# examples/ is distributed whole, so what was built there must be taken out.
dist-hook: leave-out-demo
.PHONY: leave-out-demo
leave-out-demo:
	rm -f $(distdir)/examples/demo/shop
