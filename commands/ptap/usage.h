/* What -h and -V print. */
#ifndef PTAP_COMMANDS_PTAP_USAGE_H
#define PTAP_COMMANDS_PTAP_USAGE_H

void usage_print_help(void);
void usage_print_version(void);

#endif
