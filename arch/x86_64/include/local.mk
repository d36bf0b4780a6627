include arch/x86_64/include/machine/local.mk
