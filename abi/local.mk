# Installed with the runtime, since every module is compiled against them.

runtime_headers += \
	abi/arrival.h \
	abi/control.h \
	abi/descriptor.h \
	abi/gaps.h \
	abi/hook.h \
	abi/image.h \
	abi/kernel/perf.h \
	abi/languages.h \
	abi/kernel/control.h \
	abi/kernel/tracepoints.h \
	abi/module.h \
	abi/percentiles.h \
	abi/records.h \
	abi/rows.h \
	abi/sample.h \
	abi/tables.h \
	abi/tail_calls.h \
	abi/types.h \
	abi/usage.h \
	abi/user/call_kinds.h \
	abi/user/callout.h \
	abi/user/calls.h \
	abi/user/context.h \
	abi/user/secondary.h \
	abi/user/probed_calls.h \
	abi/user/process.h \
	abi/user/ring.h \
	abi/user/shared.h \
	abi/user/tally.h \
	abi/user/thread.h \
	abi/watchpoints.h
