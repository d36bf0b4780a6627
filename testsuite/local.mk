# ptap-test finds the tests by their names, so none is listed. To run a few:
#     make check TESTS_TO_RUN=../testsuite/cli TEST_FLAGS=-v

TESTS_TO_RUN = $(srcdir)/testsuite $(srcdir)/examples
TEST_FLAGS =

# The cache starts empty and is not the user's, and no debuginfo is fetched. Every supervisor checks
# its states, and a fault fails the run even if the test that met it has passed.
apart = cache=$$(mktemp -d) && \
	trap 'status=$$?; ! cat "$$cache/faults" 2>/dev/null || status=1; rm -rf "$$cache"; exit $$status' EXIT && \
	PTAP_CHECK_STATES=$$cache/faults \
	PTAP_CACHE_DIR=$$cache PTAP_SYSTEM_INDEX_DIR=$$cache/system \
	PTAP_TAPSET_PATH= DEBUGINFOD_URLS= MAKEFLAGS=

check-local:
	@$(apart) ./ptap-test $(TEST_FLAGS) $(TESTS_TO_RUN)

# The kernel runtime, in guests of two kernels: all tests, or a representative set.
check-kernel: all
	@MAKEFLAGS= $(srcdir)/testsuite/kernel/run ./ptap

check-kernel-brief: all
	@MAKEFLAGS= $(srcdir)/testsuite/kernel/run --brief ./ptap

# A cross build for arm64, and its tests in a guest: all, on two processors, or a representative set.
check-arm64:
	@MAKEFLAGS= $(srcdir)/testsuite/arm64/run arm64

check-arm64-brief:
	@MAKEFLAGS= $(srcdir)/testsuite/arm64/run --brief arm64

# The process tests on the user runtime, in a guest whose kernel lets only a live thread's tracer
# write code. Everything is emulated, the compiler too, so all of them take hours.
PTRACE_ONLY_TESTS = $(srcdir)/testsuite/process
check-ptrace-only: all
	@VM_APPEND=proc_mem.force_override=ptrace VM_CPUS=2 VM_MEM=4G \
		$(srcdir)/testsuite/kernel/vm-run -k 6.12 -t 86400 \
		sh -c 'busybox ip link set lo up && mkdir -p /dev/pts && \
			mount -t devpts pts /dev/pts && PTAP_CACHE_DIR=/run/cache exec "$$@"' - \
		./ptap-test -j1 --timeout=1200 $(TEST_FLAGS) $(PTRACE_ONLY_TESTS)

# A second build, under ASan and UBSan, and a representative set of tests with it.
check-sanitized:
	@$(apart) $(srcdir)/testsuite/sanitized/run sanitized

distclean-local: remove-sanitized
remove-sanitized:
	rm -rf sanitized arm64

.PHONY: check-arm64 check-arm64-brief
.PHONY: check-kernel check-kernel-brief check-ptrace-only check-sanitized remove-sanitized

include testsuite/fuzz/local.mk
include testsuite/simulation/local.mk

EXTRA_DIST += testsuite

# The long version of every check that has one, or of those in CHECKS; then, without CHECKS, all
# tests under the sanitizers.
stress: all
	@$(MAKE) -s $(AM_MAKEFLAGS) $(check_PROGRAMS)
	@$(apart) $(srcdir)/testsuite/stress . $(CHECKS)
	@test -n '$(CHECKS)' || { $(apart) $(srcdir)/testsuite/sanitized/run --all sanitized; }

.PHONY: stress
