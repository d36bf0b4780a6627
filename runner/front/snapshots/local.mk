libptap_a_SOURCES += \
	runner/front/snapshots/host.h \
	runner/front/snapshots/snapshots.c \
	runner/front/snapshots/snapshots.h
