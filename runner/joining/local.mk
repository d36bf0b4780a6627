libptap_a_SOURCES += \
	runner/joining/application.c \
	runner/joining/application.h \
	runner/joining/secondary.c \
	runner/joining/secondary.h \
	runner/joining/reception.c \
	runner/joining/reception.h
