include runner/patch/code/local.mk
include runner/patch/mapping/local.mk
include runner/patch/object/local.mk
include runner/patch/plan/local.mk
