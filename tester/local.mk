bin_PROGRAMS += ptap-test
ptap_test_LDADD = libptap.a
ptap_test_SOURCES = \
	tester/case.c tester/case.h \
	tester/coverage.c tester/coverage.h \
	tester/difference.c tester/difference.h \
	tester/expectation.c tester/expectation.h \
	tester/job.c tester/job.h \
	tester/main.c \
	tester/pool.c tester/pool.h \
	tester/report.c tester/report.h \
	tester/scratch.c tester/scratch.h \
	tester/settings.c tester/settings.h \
	tester/tap.c tester/tap.h \
	tester/target.c tester/target.h \
	tester/test_file.c tester/test_file.h \
	tester/update.c tester/update.h
