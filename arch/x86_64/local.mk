include arch/x86_64/binary/local.mk
include arch/x86_64/include/local.mk
include arch/x86_64/runtime/local.mk
if HAS_RUNNER
include arch/x86_64/codecache/local.mk
include arch/x86_64/kernel/local.mk
include arch/x86_64/patch/local.mk
include arch/x86_64/ptrace/local.mk
include arch/x86_64/session/local.mk
endif
