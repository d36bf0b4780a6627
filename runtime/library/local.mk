# What the tapsets' embedded C calls.

runtime_library = decimal events float names random text trace trace_format user_memory
runtime_headers += $(runtime_library:%=runtime/library/%.h)
runtime_sources += $(runtime_library:%=runtime/library/%.c) runtime/library/names_x86_64.c
runtime_sources += runtime/library/trace_double.c

# The runner formats the messages of trace sites with the same code.
libptap_a_SOURCES += runtime/library/trace_double.c runtime/library/trace_format.c
