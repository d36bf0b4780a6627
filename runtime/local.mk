# The runtime is compiled once, here, and each module links what it uses of it. Its flags are its
# own: a packager's hardening or sanitizer flags would make it need libc.

RUNTIME_CFLAGS = -std=gnu11 -O2 -ffreestanding -fPIE -fvisibility=hidden $(machine_runtime_cflags) \
	-fno-stack-protector -fno-stack-clash-protection -fno-strict-aliasing -fwrapv \
	-fno-asynchronous-unwind-tables -ffunction-sections -fdata-sections -U_FORTIFY_SOURCE

runtime_headers += runtime/module.h

include runtime/host/local.mk
include runtime/core/local.mk
include runtime/regex/local.mk
include runtime/maps/local.mk
include runtime/stacks/local.mk
include runtime/library/local.mk
include runtime/system_calls/local.mk
include runtime/values/local.mk
include runtime/user/local.mk

runtime_objects = $(addsuffix .module.o,$(basename $(runtime_sources)))
runtime_compile = $(MKDIR_P) $(@D) && $(TARGET_CC) $(RUNTIME_CFLAGS) $(WARNING_CFLAGS) -I$(top_srcdir) \
	-I$(top_srcdir)/arch/$(ARCH)/include -I$(top_srcdir)/runtime/user -c -o $@ $<

%.module.o: %.c $(runtime_headers)
	$(AM_V_CC)$(runtime_compile)

%.module.o: %.S $(runtime_headers)
	$(AM_V_CC)$(runtime_compile)

runtime/libptap-user.a: $(runtime_objects)
	$(AM_V_AR)rm -f $@ && $(MKDIR_P) $(@D) && $(TARGET_AR) crsD $@ $(runtime_objects)

runtimelibdir = $(pkglibdir)
runtimelib_DATA = runtime/libptap-user.a
nobase_dist_pkgdata_DATA = $(runtime_headers) $(runtime_sources)
include runtime/kernel/local.mk
CLEANFILES += runtime/libptap-user.a $(runtime_objects)
