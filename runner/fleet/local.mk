libptap_a_SOURCES += \
	runner/fleet/builds.c \
	runner/fleet/builds.h \
	runner/fleet/bundle.c \
	runner/fleet/bundle.h \
	runner/fleet/connection.c \
	runner/fleet/connection.h \
	runner/fleet/containers.c \
	runner/fleet/containers.h \
	runner/fleet/engines.c \
	runner/fleet/engines.h \
	runner/fleet/forward.c \
	runner/fleet/forward.h \
	runner/fleet/gathering.c \
	runner/fleet/gathering.h \
	runner/fleet/hub.c \
	runner/fleet/hub.h \
	runner/fleet/member.c \
	runner/fleet/member.h \
	runner/fleet/merging.c \
	runner/fleet/merging.h \
	runner/fleet/plan.h \
	runner/fleet/courier.c \
	runner/fleet/courier.h \
	runner/fleet/ssh.c \
	runner/fleet/ssh.h \
	runner/fleet/start_script.S

EXTRA_DIST += runner/fleet/start.sh
runner/fleet/start_script.$(OBJEXT): runner/fleet/start.sh
