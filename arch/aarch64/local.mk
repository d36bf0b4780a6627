include arch/aarch64/binary/local.mk
include arch/aarch64/include/local.mk
include arch/aarch64/runtime/local.mk
if HAS_RUNNER
include arch/aarch64/codecache/local.mk
include arch/aarch64/kernel/local.mk
include arch/aarch64/patch/local.mk
include arch/aarch64/ptrace/local.mk
include arch/aarch64/session/local.mk
endif
