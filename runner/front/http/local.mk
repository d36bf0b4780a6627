libptap_a_SOURCES += \
	runner/front/http/address.c \
	runner/front/http/address.h \
	runner/front/http/library.c \
	runner/front/http/library.h \
	runner/front/http/profiles.c \
	runner/front/http/profiles.h \
	runner/front/http/prometheus.c \
	runner/front/http/prometheus.h \
	runner/front/http/server.c \
	runner/front/http/server.h
