# ptap-test finds the tests by their names, so none is listed. To run a few:
#     make check TESTS_TO_RUN=../testsuite/cli TEST_FLAGS=-v

TESTS_TO_RUN = $(srcdir)/testsuite $(srcdir)/examples
TEST_FLAGS =

# The cache starts empty and is not the user's, and no debuginfo is fetched.
apart = cache=$$(mktemp -d) && trap 'rm -rf "$$cache"' EXIT && \
	PTAP_CACHE_DIR=$$cache PTAP_SYSTEM_INDEX_DIR=$$cache/system \
	PTAP_TAPSET_PATH= DEBUGINFOD_URLS= MAKEFLAGS=

check-local:
	@$(apart) ./ptap-test $(TEST_FLAGS) $(TESTS_TO_RUN)

# The kernel runtime, in guests of two kernels: all tests, or a representative set.
check-kernel: all
	@MAKEFLAGS= $(srcdir)/testsuite/kernel/run ./ptap

check-kernel-brief: all
	@MAKEFLAGS= $(srcdir)/testsuite/kernel/run --brief ./ptap

# A second build, under ASan and UBSan, and a representative set of tests with it.
check-sanitized:
	@$(apart) $(srcdir)/testsuite/sanitized/run sanitized

distclean-local: remove-sanitized
remove-sanitized:
	rm -rf sanitized

.PHONY: check-kernel check-kernel-brief check-sanitized remove-sanitized

include testsuite/fuzz/local.mk

EXTRA_DIST += testsuite

# The long version of every check that has one, or of those in CHECKS; then, without CHECKS, all
# tests under the sanitizers.
stress: all
	@$(apart) $(srcdir)/testsuite/stress . $(CHECKS)
	@test -n '$(CHECKS)' || { $(apart) $(srcdir)/testsuite/sanitized/run --all sanitized; }

.PHONY: stress
