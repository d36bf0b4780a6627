libptap_a_SOURCES += \
	runner/confinement/cgroups.c \
	runner/confinement/cgroups.h \
	runner/confinement/custody.c \
	runner/confinement/custody.h \
	runner/confinement/entering.c \
	runner/confinement/entering.h \
	runner/confinement/questions.c \
	runner/confinement/questions.h \
	runner/confinement/resources.c \
	runner/confinement/resources.h \
	runner/confinement/seal.c \
	runner/confinement/seal.h \
	runner/confinement/walls.c \
	runner/confinement/walls.h
