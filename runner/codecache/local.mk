libptap_a_SOURCES += \
	runner/codecache/block.h \
	runner/codecache/text.h
