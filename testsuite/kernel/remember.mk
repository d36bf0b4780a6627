# Read by every make of the tests, through MAKEFILES. Half of a module's build is kbuild asking the
# compiler the same questions again, so this keeps the answers in the file $PTAP_GUEST_ANSWERS.
# kbuild asks by $(call try-run,COMMAND,IF IT SUCCEEDS,IF NOT), and the command may write $TMP.

ptap-space := $(subst ,, )
ptap-known := $(file <$(PTAP_GUEST_ANSWERS))
ptap-word = $(subst %,_,$(subst $(ptap-space),~,$(strip $1)))
ptap-ask = $(shell TMP=$$(mktemp -d)/out; ($1) >/dev/null 2>&1 && echo yes || echo no; rm -rf $${TMP%/*})
ptap-keep = $(file >>$(PTAP_GUEST_ANSWERS),$2:$(call ptap-word,$1))$2
ptap-recall = $(if $(filter $2:$(call ptap-word,$1),$(ptap-known)),$2)
ptap-answer = $(or $(call ptap-recall,$1,yes),$(call ptap-recall,$1,no),$(call ptap-keep,$1,$(call ptap-ask,$1)))

override try-run = $(strip $(if $(filter yes,$(call ptap-answer,$1)),$2,$3))
