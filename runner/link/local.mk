libptap_a_SOURCES += \
	runner/link/packets.c \
	runner/link/packets.h \
	runner/link/records.h
