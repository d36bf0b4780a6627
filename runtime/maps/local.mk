runtime_headers += \
	runtime/maps/map.h \
	runtime/maps/map_search.h \
	runtime/maps/pool.h \
	runtime/maps/statistics.h

runtime_sources += \
	runtime/maps/histogram.c \
	runtime/maps/map.c \
	runtime/maps/map_order.c \
	runtime/maps/pool.c \
	runtime/maps/statistics.c
