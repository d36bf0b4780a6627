libptap_a_SOURCES += \
	runner/patch/object/address_index.c \
	runner/patch/object/address_index.h \
	runner/patch/object/call_code.c \
	runner/patch/object/call_code.h \
	runner/patch/object/call_places.c \
	runner/patch/object/call_places.h \
	runner/patch/object/call_search.c \
	runner/patch/object/call_search.h \
	runner/patch/object/calls.c \
	runner/patch/object/calls.h \
	runner/patch/object/hooks.c \
	runner/patch/object/hooks.h \
	runner/patch/object/matching.c \
	runner/patch/object/matching.h \
	runner/patch/object/object.c \
	runner/patch/object/object.h \
	runner/patch/object/units.c \
	runner/patch/object/units.h
