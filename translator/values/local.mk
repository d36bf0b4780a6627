libptap_a_SOURCES += \
	translator/values/clauses.c \
	translator/values/clauses.h \
	translator/values/encode.c \
	translator/values/encode.h \
	translator/values/entry.c \
	translator/values/fetcher.c \
	translator/values/headers.c \
	translator/values/headers.h \
	translator/values/markers.c \
	translator/values/markers.h \
	translator/values/modules.c \
	translator/values/resolve.c \
	translator/values/show.c \
	translator/values/show.h \
	translator/values/system_calls.c \
	translator/values/system_calls.h \
	translator/values/tracepoints.c \
	translator/values/tracepoints.h \
	translator/values/types.c \
	translator/values/values.c \
	translator/values/values.h \
	translator/values/variants.c \
	translator/values/variants.h
