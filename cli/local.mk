bin_PROGRAMS += ptap
ptap_SOURCES = \
	cli/command.c cli/command.h \
	cli/compiler.c cli/compiler.h \
	cli/flags.c cli/flags.h \
	cli/kernel_build.c cli/kernel_build.h \
	cli/main.c \
	cli/message.c cli/message.h \
	cli/options.c cli/options.h \
	cli/passes.c cli/passes.h \
	cli/rebuild.c cli/rebuild.h \
	cli/recipe.c cli/recipe.h \
	cli/tools.c cli/tools.h \
	cli/usage.c cli/usage.h \
	cli/user_scripts.c cli/user_scripts.h \
	cli/values.c cli/values.h
