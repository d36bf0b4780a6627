dist_man_MANS = man/ptap.1 man/ptap-ctl.1 man/ptap-test.1
