libptap_a_SOURCES += \
	runner/cache/block.h \
	runner/cache/block_x86_64.c \
	runner/cache/move_x86_64.c \
	runner/cache/move_x86_64.h \
	runner/cache/step_x86_64.c \
	runner/cache/text.h \
	runner/cache/text_x86_64.c \
	runner/channel.c \
	runner/channel.h \
	runner/commons.c \
	runner/commons.h \
	runner/control/commands.c \
	runner/control/commands.h \
	runner/control/control.h \
	runner/control/server.c \
	runner/control/socket.c \
	runner/control/socket.h \
	runner/control/tree.c \
	runner/credentials.c \
	runner/credentials.h \
	runner/facts.c \
	runner/helper.c \
	runner/interruptions.c \
	runner/module.c \
	runner/module.h \
	runner/relay.c \
	runner/runner.c \
	runner/runner.h \
	runner/session.h \
	runner/timers.c

include runner/kernel/local.mk
include runner/output/local.mk
include runner/patch/local.mk
include runner/supervisor/local.mk
include runner/views/local.mk
