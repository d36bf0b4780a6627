libptap_a_SOURCES += \
	index/index.c index/index.h \
	index/part.c index/part.h \
	index/places.c index/places.h \
	index/scan.c index/scan.h \
	index/veil.c index/veil.h
