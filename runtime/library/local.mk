# What the tapsets' embedded C calls.

runtime_library = decimal float names random text user_memory
runtime_headers += $(runtime_library:%=runtime/library/%.h)
runtime_sources += $(runtime_library:%=runtime/library/%.c) runtime/library/names_x86_64.c
