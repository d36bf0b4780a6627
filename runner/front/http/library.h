/* libmicrohttpd. It brings a TLS library with it, whose loading would slow every start of ptap, so
   it is loaded only for --metrics. */
#ifndef PTAP_RUNNER_FRONT_HTTP_LIBRARY_H
#define PTAP_RUNNER_FRONT_HTTP_LIBRARY_H

#include "support/failure.h"

#include <microhttpd.h>

#define HTTP_FUNCTIONS(each)                                                                       \
    each(start_daemon) each(stop_daemon) each(lookup_connection_value)                             \
        each(create_response_from_buffer) each(add_response_header) each(queue_response)           \
            each(destroy_response)

#define HTTP_MEMBER(name) __typeof__(MHD_##name) *(name);

struct http_library {
    HTTP_FUNCTIONS(HTTP_MEMBER)
};

bool http_library_load(struct http_library *library, struct failure *failure);

#endif
