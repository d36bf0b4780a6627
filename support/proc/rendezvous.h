/* Sockets by which one of ptap's processes finds another. They are in the abstract namespace, so
   nothing is left behind. A name is a purpose, the owner's id and a random number, so that nobody
   can take it first. */
#ifndef PTAP_SUPPORT_PROC_RENDEZVOUS_H
#define PTAP_SUPPORT_PROC_RENDEZVOUS_H

#include "support/proc/task.h"

#include <sys/socket.h>

/* Each returns a descriptor, or -1 with errno. `type` is as for socket(). */
int rendezvous_listen(const char *purpose, int type);
/* The peer is made sure to be that process. */
int rendezvous_connect(const char *purpose, pid_t owner, int type);
/* Takes a name with no random part, which is then this descriptor's alone. */
int rendezvous_claim(const char *name);

/* Adds the processes that say that they listen for one of the purposes. Anyone can say so of any.
 */
void rendezvous_list(char *const *purposes, size_t count, struct pids *owners);
struct ucred rendezvous_peer(int connection);

#endif
