libptap_a_SOURCES += \
	binary/kernel/btf.c \
	binary/kernel/btf.h \
	binary/kernel/event_systems.c \
	binary/kernel/event_systems.h \
	binary/kernel/relocatable.c \
	binary/kernel/relocatable.h \
	binary/kernel/survey.c \
	binary/kernel/survey.h \
	binary/kernel/writer.c \
	binary/kernel/writer.h
