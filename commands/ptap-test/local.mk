bin_PROGRAMS += ptap-test
ptap_test_LDADD = libptap.a
ptap_test_SOURCES = \
	commands/ptap-test/case.c commands/ptap-test/case.h \
	commands/ptap-test/coverage.c commands/ptap-test/coverage.h \
	commands/ptap-test/difference.c commands/ptap-test/difference.h \
	commands/ptap-test/expectation.c commands/ptap-test/expectation.h \
	commands/ptap-test/job.c commands/ptap-test/job.h \
	commands/ptap-test/main.c \
	commands/ptap-test/pool.c commands/ptap-test/pool.h \
	commands/ptap-test/report.c commands/ptap-test/report.h \
	commands/ptap-test/scratch.c commands/ptap-test/scratch.h \
	commands/ptap-test/settings.c commands/ptap-test/settings.h \
	commands/ptap-test/tap.c commands/ptap-test/tap.h \
	commands/ptap-test/target.c commands/ptap-test/target.h \
	commands/ptap-test/test_file.c commands/ptap-test/test_file.h \
	commands/ptap-test/update.c commands/ptap-test/update.h
