# What the C that translator/values/ writes calls.

runtime_headers += runtime/values/access.h runtime/values/code.h runtime/values/entry.h
runtime_sources += runtime/values/access.c runtime/values/entry.c runtime/values/interpreter.c
