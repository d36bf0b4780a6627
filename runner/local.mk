if HAS_RUNNER
libptap_a_SOURCES += \
	runner/runner.c \
	runner/runner.h

include runner/binding/local.mk
include runner/joining/local.mk
include runner/codecache/local.mk
include runner/fleet/local.mk
include runner/front/local.mk
include runner/helper/local.mk
include runner/kernel/local.mk
include runner/patch/local.mk
include runner/ptrace/local.mk
include runner/session/local.mk
else
libptap_a_SOURCES += runner/absent.c runner/front/http/address.c runner/front/progress.c \
	runner/session/module.c
endif

libptap_a_SOURCES += runner/module_files.c
include runner/link/local.mk
include runner/roster/local.mk
