libptap_a_SOURCES += \
	runner/binding/fits.c \
	runner/binding/fits.h \
	runner/binding/fitting.c \
	runner/binding/fitting.h \
	runner/binding/job.c \
	runner/binding/job.h \
	runner/binding/late_sites.c \
	runner/binding/late_sites.h \
	runner/binding/placeholders.c \
	runner/binding/placeholders.h
