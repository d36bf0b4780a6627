AC_INIT([ptap], [0.2.0])
AC_CONFIG_SRCDIR([abi/module.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AC_CANONICAL_TARGET
AM_INIT_AUTOMAKE([1.16 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AS_IF([test -d "$srcdir/arch/$target_cpu"], [], [AC_MSG_ERROR([ptap has not been ported to $target_cpu])])
AC_SUBST([ARCH], [$target_cpu])
AM_CONDITIONAL([ARCH_AARCH64], [test "$target_cpu" = aarch64])
# With --target, ptap only builds modules, for another processor than its own.
AM_CONDITIONAL([HAS_RUNNER], [test "$target_cpu" = "$host_cpu"])

AC_PROG_CC
AM_CONDITIONAL([PREBUILDS_TOOLS], [test "$cross_compiling" = no && test "$target_cpu" = "$host_cpu"])
AM_PROG_AS
AM_PROG_AR
AC_PROG_RANLIB
AS_IF([test "$target_cpu" = "$host_cpu"], [TARGET_CC='$(CC)' TARGET_AR='$(AR)' TOOL_PREFIX=], [
    TOOL_PREFIX=$target_alias-
    AC_CHECK_PROG([TARGET_CC], [${TOOL_PREFIX}gcc], [${TOOL_PREFIX}gcc])
    AC_CHECK_PROG([TARGET_AR], [${TOOL_PREFIX}ar], [${TOOL_PREFIX}ar])
    AS_IF([test -z "$TARGET_CC" || test -z "$TARGET_AR"],
        [AC_MSG_ERROR([${TOOL_PREFIX}gcc is missing: install gcc-$target_alias])])])
AC_SUBST([TOOL_PREFIX])
AC_PROG_LEX([noyywrap])
AC_PROG_YACC

AC_MSG_CHECKING([for glibc 2.31 or later])
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[#include <features.h>
#if !__GLIBC_PREREQ(2, 31)
#error too old
#endif]])], [AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no])
    AC_MSG_ERROR([ptap needs glibc 2.31 or later, as in Debian 11])])
AC_CHECK_DECL([SYS_pidfd_open], [],
    [AC_MSG_ERROR([ptap needs the headers of Linux 5.4 or later: update linux-libc-dev])],
    [[#include <sys/syscall.h>]])
# Before glibc 2.34 this had a library of its own. So had threads, for which -pthread is a flag.
AC_SEARCH_LIBS([dlopen], [dl])

PKG_CHECK_MODULES([ELFUTILS], [libelf libdw])
AS_IF([test "$host_cpu" = x86_64],
    [AC_SEARCH_LIBS([ZydisDecoderInit], [Zydis], [], [AC_MSG_ERROR([Zydis 4 is missing: install libzydis-dev])])],
    [AC_SEARCH_LIBS([cs_disasm], [capstone], [], [AC_MSG_ERROR([Capstone is missing: install libcapstone-dev])])])
AC_SEARCH_LIBS([XXH3_128bits], [xxhash], [], [AC_MSG_ERROR([xxHash is missing: install libxxhash-dev])])
AC_CHECK_DECL([XXH3_128bits], [], [AC_MSG_ERROR([ptap needs xxHash 0.8 or later])], [[#include <xxhash.h>]])
AC_SEARCH_LIBS([cplus_demangle], [iberty], [], [AC_MSG_ERROR([libiberty is missing: install libiberty-dev])])
AC_SEARCH_LIBS([lzma_code], [lzma], [], [AC_MSG_ERROR([liblzma is missing: install liblzma-dev])])
AC_SEARCH_LIBS([deflate], [z], [], [AC_MSG_ERROR([zlib is missing: install zlib1g-dev])])
AC_SEARCH_LIBS([fuse_session_fd], [fuse3], [], [AC_MSG_ERROR([libfuse 3 is missing: install libfuse3-dev])])
AC_SEARCH_LIBS([seccomp_init], [seccomp], [], [AC_MSG_ERROR([libseccomp is missing: install libseccomp-dev])])
AC_SEARCH_LIBS([btf__add_enum64], [bpf], [], [AC_MSG_ERROR([libbpf 1.0 or later is missing: install libbpf-dev])])
AC_CHECK_TYPE([enum MHD_Result], [], [AC_MSG_ERROR([libmicrohttpd 0.9.71 or later is missing: install libmicrohttpd-dev])],
    [[#include <microhttpd.h>]])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
WARNING_CFLAGS="-Wall -Wextra -Wmissing-prototypes -Wstrict-prototypes"
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

# With --disable-dependency-tracking nothing else makes the folder for the lexer and the parser.
AC_CONFIG_COMMANDS([folders], [AS_MKDIR_P([translator/syntax])])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
