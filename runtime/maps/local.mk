runtime_headers += \
	runtime/maps/buckets.h \
	runtime/maps/chart.h \
	runtime/maps/distribution.h \
	runtime/maps/hashing.h \
	runtime/maps/leaves.h \
	runtime/maps/map.h \
	runtime/maps/map_search.h \
	runtime/maps/pool.h \
	runtime/maps/rows.h \
	runtime/maps/slices.h \
	runtime/maps/statistics.h

runtime_sources += \
	runtime/maps/buckets.c \
	runtime/maps/chart.c \
	runtime/maps/distribution.c \
	runtime/maps/histogram.c \
	runtime/maps/leaves.c \
	runtime/maps/map.c \
	runtime/maps/map_order.c \
	runtime/maps/pool.c \
	runtime/maps/rows.c \
	runtime/maps/slices.c \
	runtime/maps/statistics.c

# The runner draws the histograms of summaries with the same code.
libptap_a_SOURCES += runtime/maps/chart.c
