# The fuzz targets. `replay` runs kept inputs in any build; `fuzzer` needs that of testsuite/sanitized/.

# The library has a ptap_host_read() of its own, for the unwinder.
check_LIBRARIES = testsuite/fuzz/libtargets.a
testsuite_fuzz_libtargets_a_CPPFLAGS = -I$(top_srcdir)/runtime/user $(AM_CPPFLAGS) \
	-include string.h -Dptap_host_read=fuzz_host_read
testsuite_fuzz_libtargets_a_CFLAGS = $(AM_CFLAGS) -fwrapv -fno-strict-aliasing $(FUZZ_CFLAGS)
testsuite_fuzz_libtargets_a_SHORTNAME = fuzz
testsuite_fuzz_libtargets_a_SOURCES = \
	testsuite/fuzz/binaries.c \
	testsuite/fuzz/control.c \
	testsuite/fuzz/files.c \
	testsuite/fuzz/fuzz.c testsuite/fuzz/fuzz.h \
	testsuite/fuzz/image.c testsuite/fuzz/image.h \
	testsuite/fuzz/records.c \
	testsuite/fuzz/runtime.c testsuite/fuzz/runtime.h \
	testsuite/fuzz/scripts.c \
	testsuite/fuzz/texts.c \
	commands/ptap/module/recipe.c \
	runtime/core/context.c \
	runtime/core/format.c \
	runtime/core/format_plain.c \
	runtime/core/output.c \
	runtime/regex/regex.c \
	runtime/core/strings.c \
	commands/ptap-test/difference.c \
	commands/ptap-test/expectation.c \
	commands/ptap-test/test_file.c

fuzz_wraps = -Wl,--wrap=binary_open,--wrap=loaded_map_read,--wrap=loaded_open_executable \
	-Wl,--wrap=subprocess_run,--wrap=glob,--wrap=perf_map_symbol_at,--wrap=channel_send

check_PROGRAMS += testsuite/fuzz/replay
testsuite_fuzz_replay_LDADD = testsuite/fuzz/libtargets.a $(LDADD)
testsuite_fuzz_replay_LDFLAGS = $(fuzz_wraps)

EXTRA_PROGRAMS = testsuite/fuzz/fuzzer
testsuite_fuzz_fuzzer_SOURCES =
testsuite_fuzz_fuzzer_LDADD = testsuite/fuzz/libtargets.a $(LDADD)
testsuite_fuzz_fuzzer_LDFLAGS = $(fuzz_wraps) -fsanitize=fuzzer

# testsuite/ is packed whole, and so with what has been built here.
dist-hook: leave-out-fuzz-targets
.PHONY: leave-out-fuzz-targets
leave-out-fuzz-targets:
	cd $(distdir)/testsuite/fuzz && rm -rf *.o .deps .dirstamp libtargets.a replay fuzzer
