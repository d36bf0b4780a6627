runtime_headers += \
	runtime/host/arming.h \
	runtime/host/schedule.h \
	runtime/host/scopes.h \
	runtime/host/services.h \
	runtime/host/tail_calls.h \
	runtime/host/tracing.h
