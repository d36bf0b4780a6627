include arch/x86_64/include/machine/abi/local.mk
include arch/x86_64/include/machine/binary/local.mk
include arch/x86_64/include/machine/runtime/local.mk
