runtime_headers += \
	runtime/host/services.h \
	runtime/host/tail_calls.h \
	runtime/host/tracing.h
