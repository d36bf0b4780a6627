include arch/x86_64/ptrace/local.mk
