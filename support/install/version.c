/* The one file that is compiled again when the version changes. */
#include "support/install/version.h"

#include "digested.h"

#include <stdlib.h>

const char version_name[] = DIGESTED_SOURCES;

uint64_t version_number(void)
{
    return strtoull(version_name, NULL, 16);
}
