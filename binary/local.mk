include binary/conventions/local.mk
include binary/dwarf/local.mk
include binary/elf/local.mk
include binary/index/local.mk
include binary/kernel/local.mk
include binary/search/local.mk
include binary/unwind/local.mk
include binary/values/local.mk
