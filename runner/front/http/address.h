/* The address of --metrics: PORT, HOST:PORT or [IPV6]:PORT. */
#ifndef PTAP_RUNNER_FRONT_HTTP_ADDRESS_H
#define PTAP_RUNNER_FRONT_HTTP_ADDRESS_H

#include "support/failure.h"
#include "support/text.h"

bool address_check(const char *address, struct failure *failure);
/* Returns the socket, or -1. */
int address_listen(const char *address, struct failure *failure);
/* Adds, say, "127.0.0.1:9100". */
void address_describe(int listener, struct text *text);
/* Whether its port is 0, for which the system chooses one. */
bool address_leaves_port_open(const char *address);

#endif
