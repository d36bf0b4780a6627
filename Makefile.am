# One make for the whole tree. Each folder lists its own files in a local.mk.

AM_CPPFLAGS = -D_GNU_SOURCE -I$(top_srcdir) -I$(top_builddir) -I$(top_srcdir)/arch/$(ARCH)/include \
	$(ELFUTILS_CFLAGS)
AM_CFLAGS = -std=gnu11 -pthread $(WARNING_CFLAGS)
LDADD = libptap.a $(ELFUTILS_LIBS)
ARFLAGS = cr
AM_MAKEFLAGS = --no-print-directory

bin_PROGRAMS =
check_PROGRAMS =
noinst_LIBRARIES = libptap.a
libptap_a_SOURCES =
runtime_headers =
runtime_sources =
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = LICENSE NEWS README.md bootstrap docs examples .ci .clang-format .clang-tidy

include abi/local.mk
include support/local.mk
include binary/local.mk
include translator/local.mk
include runtime/local.mk
include runner/local.mk
if ARCH_AARCH64
include arch/aarch64/local.mk
else
include arch/x86_64/local.mk
endif
include commands/ptap/local.mk
include tapset/local.mk
if HAS_RUNNER
include commands/ptap-ctl/local.mk
include commands/ptap-test/local.mk
include man/local.mk
include commands/completion/local.mk
include deploy/local.mk
endif
include examples/demo/local.mk
include tools/local.mk
include testsuite/local.mk
include bench/local.mk
include debian/local.mk

# The files of a ptap for another processor lie apart from those of the machine's own.
pkgdatadir = $(datadir)/$(TOOL_PREFIX)ptap
pkglibdir = $(libdir)/$(TOOL_PREFIX)ptap

# Such a ptap, which `ptap -a aarch64` runs. It is no part of `all`, since it needs a cross compiler.
for-arm64/Makefile:
	$(MKDIR_P) $(@D) && cd $(@D) && $(if $(filter /%,$(top_srcdir)),,../)$(top_srcdir)/configure --quiet \
		--target=aarch64-linux-gnu --prefix='$(prefix)' CC='$(CC)' CFLAGS='$(CFLAGS)'

for-arm64: for-arm64/Makefile
	$(MAKE) -C $@ && ln -sf $@/ptap aarch64-linux-gnu-ptap

install-for-arm64 uninstall-for-arm64: for-arm64
	$(MAKE) -C for-arm64 $(@:-for-arm64=)

mostlyclean-local:
	rm -rf for-arm64 aarch64-linux-gnu-ptap

.PHONY: for-arm64 install-for-arm64 uninstall-for-arm64

# The other processor's files too. EXTRA_DIST would take this build's objects along.
dist-hook: add-architectures
add-architectures:
	top=$$(cd $(distdir) && pwd) && cd $(top_srcdir) && \
		find arch \( -name '*.[chS]' -o -name local.mk \) -exec cp -fp --parents -t "$$top" {} +

.PHONY: add-architectures

# automake leaves folders behind. These are ptap's alone.
uninstall-hook:
	for folder in "$(pkgdatadir)" "$(pkglibdir)" "$(pkgincludedir)" "$(docdir)"; do \
		test ! -d "$(DESTDIR)$$folder" || find "$(DESTDIR)$$folder" -type d -empty -delete; \
	done
