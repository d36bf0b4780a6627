libptap_a_SOURCES += \
	runner/front/control/asking.c \
	runner/front/control/asking.h \
	runner/front/control/commands.c \
	runner/front/control/commands.h \
	runner/front/control/control.h \
	runner/front/control/server.c \
	runner/front/control/socket.c \
	runner/front/control/socket.h \
	runner/front/control/state.h \
	runner/front/control/tree.c \
	runner/front/control/tree.h
