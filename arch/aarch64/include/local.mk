include arch/aarch64/include/machine/local.mk
