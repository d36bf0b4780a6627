libptap_a_SOURCES += \
	binary/index/index.c \
	binary/index/index.h \
	binary/index/part.c \
	binary/index/part.h \
	binary/index/scan.c \
	binary/index/scan.h \
	binary/index/store.c \
	binary/index/store.h \
	binary/index/veil.c \
	binary/index/veil.h
