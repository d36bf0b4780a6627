include translator/syntax/local.mk
include translator/semantics/local.mk
include translator/probes/local.mk
include translator/values/local.mk
include translator/emit/local.mk
