libptap_a_SOURCES += \
	support/install/cache.c \
	support/install/cache.h \
	support/install/installation.c \
	support/install/installation.h \
	support/install/own_loader.c \
	support/install/own_loader.h \
	support/install/version.c \
	support/install/version.h
