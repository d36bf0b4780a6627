runtime_headers += runtime/core/context.h runtime/core/embedded.h runtime/core/format.h \
	runtime/core/output.h runtime/core/regex.h runtime/core/strings.h
include runtime/core/stacks.mk
