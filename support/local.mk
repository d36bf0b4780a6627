libptap_a_SOURCES += \
	support/arena.c support/arena.h \
	support/cache.c support/cache.h \
	support/clock.h \
	support/digest.c support/digest.h \
	support/failure.c support/failure.h \
	support/file.c support/file.h \
	support/installation.c support/installation.h \
	support/memory.c support/memory.h \
	support/near.c support/near.h \
	support/new_linux.h \
	support/permission.c \
	support/random.c support/random.h \
	support/site_path.c support/site_path.h \
	support/subprocess.c support/subprocess.h \
	support/table.c support/table.h \
	support/task.c support/task.h \
	support/text.c support/text.h \
	support/vector.c support/vector.h

# What only make knows. The file is left alone while it is right, so that nothing is rebuilt.
configured.h: Makefile
	$(AM_V_at)text=$$(printf '#define CONFIGURED_%s "%s"\n' PROGRAMS '$(bindir)' \
		DATA '$(pkgdatadir)' LIBRARIES '$(pkglibdir)' RUNTIME_CFLAGS '$(RUNTIME_CFLAGS)') && \
		{ test "$$text" = "$$(cat $@ 2>/dev/null)" || printf '%s\n' "$$text" >$@; }

ptap.uninstalled: Makefile
	$(AM_V_GEN)echo '$(top_srcdir)' >$@

BUILT_SOURCES += configured.h ptap.uninstalled
CLEANFILES += configured.h ptap.uninstalled
