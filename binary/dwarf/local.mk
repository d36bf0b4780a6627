libptap_a_SOURCES += \
	binary/dwarf/catalog.c \
	binary/dwarf/catalog.h \
	binary/dwarf/catalog_index.h \
	binary/dwarf/catalog_search.c \
	binary/dwarf/datatype.c \
	binary/dwarf/datatype.h \
	binary/dwarf/debuginfo.c \
	binary/dwarf/debuginfo.h \
	binary/dwarf/flow.c \
	binary/dwarf/flow.h \
	binary/dwarf/frames.c \
	binary/dwarf/frames.h \
	binary/dwarf/functions.c \
	binary/dwarf/functions.h \
	binary/dwarf/inline_entry.c \
	binary/dwarf/inline_entry.h \
	binary/dwarf/inlined.c \
	binary/dwarf/lines.c \
	binary/dwarf/lines.h \
	binary/dwarf/point.h \
	binary/dwarf/source_path.c \
	binary/dwarf/source_path.h \
	binary/dwarf/split_package.c \
	binary/dwarf/split_package.h
