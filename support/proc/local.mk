libptap_a_SOURCES += \
	support/proc/descriptor.c \
	support/proc/descriptor.h \
	support/proc/loader_command.c \
	support/proc/loader_command.h \
	support/proc/pages.h \
	support/proc/permission.c \
	support/proc/rendezvous.c \
	support/proc/rendezvous.h \
	support/proc/task.c \
	support/proc/task.h \
	support/proc/usage.c \
	support/proc/usage.h \
	support/proc/user.c \
	support/proc/user.h
