#include "runner/front/http/library.h"

#include <dlfcn.h>

bool http_library_load(struct http_library *library, struct failure *failure)
{
    void *handle = dlopen("libmicrohttpd.so.12", RTLD_LAZY);
#define FIND(name) &&(library->name = dlsym(handle, "MHD_" #name))
    return (handle HTTP_FUNCTIONS(FIND)) ||
           fail(failure, "--metrics needs libmicrohttpd (in Debian, libmicrohttpd12): %s",
                dlerror());
}
