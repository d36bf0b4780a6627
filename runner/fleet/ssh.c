/* The remote command is the one word "sh", which means the same to every login shell. No shell
   sees any of the user's text: that goes to the member, in its request. */
#include "runner/fleet/ssh.h"

#include "machine/abi/name.h"
#include "runner/fleet/courier.h"

#define ASKING "ptap is missing"

extern const char fleet_start_script[];

/* As scp does, this overrides only what belongs to a login. */
bool ssh_open(struct connection *connection, const char *host)
{
    return connection_open(connection,
                           (const char *[]){"ssh", "-T", "-x", "-oClearAllForwardings=yes",
                                            "-oRemoteCommand=none", "-oPermitLocalCommand=no", "--",
                                            host, "sh", NULL});
}

static bool send_bundle(struct connection *connection, struct bundle *bundle)
{
    const struct text *archive = bundle_archive(bundle, &connection->failure);
    if (!archive)
        return fail(&connection->failure, "cannot pack ptap for it: %s",
                    connection->failure.message);
    char *size = memory_format("%zu\n", archive->length);
    bool is_sent = connection_write(connection, size, strlen(size)) &&
                   connection_write(connection, archive->bytes, archive->length);
    free(size);
    return is_sent;
}

bool ssh_start_member(struct connection *connection, struct bundle *bundle, const char *version)
{
    static const char *const answers[] = {COURIER_GREETING, ASKING, NULL};
    char *script = memory_format("version='%s' digest=%s machine='Linux " PTAP_MACHINE_UNAME
                                 "' asking='" ASKING "' loader=" BUNDLE_LOADER
                                 " program=" BUNDLE_PROGRAM "\n%s",
                                 version, digest_name(bundle->digest).text, fleet_start_script);
    int answer = connection_write(connection, script, strlen(script))
                     ? connection_await_line(connection, answers)
                     : -1;
    free(script);
    if (answer == 1 && send_bundle(connection, bundle))
        answer = connection_await_line(connection, (const char *[]){COURIER_GREETING, NULL});
    return answer == 0;
}
