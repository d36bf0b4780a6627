/* What -h and -V print. */
#ifndef PTAP_CLI_USAGE_H
#define PTAP_CLI_USAGE_H

void usage_print_help(void);
void usage_print_version(void);

#endif
