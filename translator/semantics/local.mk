libptap_a_SOURCES += \
	translator/semantics/assemble.c \
	translator/semantics/bind.c \
	translator/semantics/calls.c \
	translator/semantics/checks.c \
	translator/semantics/constants.c \
	translator/semantics/dead_code.c \
	translator/semantics/derive.c \
	translator/semantics/details.c \
	translator/semantics/display.c \
	translator/semantics/effects.c \
	translator/semantics/elaborate.c \
	translator/semantics/elaboration.h \
	translator/semantics/family.c \
	translator/semantics/family.h \
	translator/semantics/inference.c \
	translator/semantics/late_samples.c \
	translator/semantics/lookup.c \
	translator/semantics/point_tree.c \
	translator/semantics/point_tree.h \
	translator/semantics/provided.c \
	translator/semantics/services.c \
	translator/semantics/services.h \
	translator/semantics/snapshots.c \
	translator/semantics/target_values.h \
	translator/semantics/targets.c \
	translator/semantics/typing.c \
	translator/semantics/uses.c
