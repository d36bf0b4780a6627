libptap_a_SOURCES += \
	runner/joining/application.c \
	runner/joining/application.h \
	runner/joining/guest.c \
	runner/joining/guest.h \
	runner/joining/reception.c \
	runner/joining/reception.h
