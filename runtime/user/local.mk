runtime_headers += runtime/user/host.h runtime/user/x86_64.h
