libptap_a_SOURCES += \
	runner/front/procfs/files.c \
	runner/front/procfs/files.h \
	runner/front/procfs/firing.c \
	runner/front/procfs/firing.h \
	runner/front/procfs/folder.c \
	runner/front/procfs/folder.h \
	runner/front/procfs/input.c \
	runner/front/procfs/input.h \
	runner/front/procfs/procfs.c \
	runner/front/procfs/procfs.h \
	runner/front/procfs/server.c \
	runner/front/procfs/server.h
