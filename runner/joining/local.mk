libptap_a_SOURCES += \
	runner/joining/application.c \
	runner/joining/application.h \
	runner/joining/lodger.c \
	runner/joining/lodger.h \
	runner/joining/reception.c \
	runner/joining/reception.h
