/* The one header that generated C includes. */
#ifndef PTAP_RUNTIME_MODULE_H
#define PTAP_RUNTIME_MODULE_H

#include "runtime/core/control.h"
#include "runtime/core/coverage.h"
#include "runtime/core/format_plain.h"
#include "runtime/core/handler.h"
#include "runtime/core/locks.h"
#include "runtime/maps/map_search.h"
#include "runtime/maps/rows.h"
#include "runtime/maps/slices.h"
#include "runtime/regex/regex.h"

/* A script may leave things unused, or compute the obvious. That is for the translator to say. */
#pragma GCC diagnostic ignored "-Wunused-but-set-parameter"
#pragma GCC diagnostic ignored "-Wunused-but-set-variable"
#pragma GCC diagnostic ignored "-Wunused-const-variable"
#pragma GCC diagnostic ignored "-Wunused-function"
#pragma GCC diagnostic ignored "-Wunused-label"
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wunused-variable"
#pragma GCC diagnostic ignored "-Wtautological-compare"
#pragma GCC diagnostic ignored "-Wint-in-bool-context"
#pragma GCC diagnostic ignored "-Wbool-operation"
#ifdef __clang__
#pragma clang diagnostic ignored "-Wconstant-logical-operand"
#pragma clang diagnostic ignored "-Winteger-overflow"
#pragma clang diagnostic ignored "-Wparentheses"
#pragma clang diagnostic ignored "-Wself-assign"
#pragma clang diagnostic ignored "-Wsometimes-uninitialized"
#define PTAP_UNOPTIMIZED __attribute__((optnone, __noinline__))
#else
#pragma GCC diagnostic ignored "-Wbool-compare"
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#pragma GCC diagnostic ignored "-Woverflow"
#pragma GCC diagnostic ignored "-Wtype-limits"
#define PTAP_UNOPTIMIZED __attribute__((optimize("O0"), __noinline__))
#endif

/* For a string, whose first block as a key is then known to lie in one page. The kernel's stack
   frames are not aligned that far. */
#ifdef __KERNEL__
#define PTAP_BLOCK_ALIGNED
#else
#define PTAP_BLOCK_ALIGNED __attribute__((aligned(sizeof(struct ptap_key_block))))
#endif

/* For a function with a large frame, which would otherwise add to that of each caller. */
#define PTAP_NOT_INLINED __attribute__((__noinline__))

#endif
