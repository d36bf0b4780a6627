include arch/x86_64/include/machine/abi/local.mk
include arch/x86_64/include/machine/binary/local.mk
include arch/x86_64/include/machine/helper/local.mk
include arch/x86_64/include/machine/kernel/local.mk
include arch/x86_64/include/machine/ptrace/local.mk
include arch/x86_64/include/machine/runtime/local.mk
include arch/x86_64/include/machine/session/local.mk
include arch/x86_64/include/machine/translator/local.mk
