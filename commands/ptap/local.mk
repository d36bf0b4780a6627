bin_PROGRAMS += ptap
ptap_SOURCES = \
	commands/ptap/call_arguments.c commands/ptap/call_arguments.h \
	commands/ptap/command.c commands/ptap/command.h \
	commands/ptap/compiler.c commands/ptap/compiler.h \
	commands/ptap/flags.c commands/ptap/flags.h \
	commands/ptap/fleet.c commands/ptap/fleet.h \
	commands/ptap/main.c \
	commands/ptap/message.c commands/ptap/message.h \
	commands/ptap/module/enclosure.c commands/ptap/module/enclosure.h \
	commands/ptap/module/kernel_build.c commands/ptap/module/kernel_build.h \
	commands/ptap/module/recipe.c commands/ptap/module/recipe.h \
	commands/ptap/module/replay.c commands/ptap/module/replay.h \
	commands/ptap/options.c commands/ptap/options.h \
	commands/ptap/passes.c commands/ptap/passes.h \
	commands/ptap/rebuild.c commands/ptap/rebuild.h \
	commands/ptap/runtime_choice.c commands/ptap/runtime_choice.h \
	commands/ptap/tools.c commands/ptap/tools.h \
	commands/ptap/usage.c commands/ptap/usage.h \
	commands/ptap/user_scripts.c commands/ptap/user_scripts.h \
	commands/ptap/values.c commands/ptap/values.h
