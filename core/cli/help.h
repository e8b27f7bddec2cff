/* Help, the man page and shell completion, all from the tables of commands, flags and protocols. */
#ifndef PSI_CLI_HELP_H
#define PSI_CLI_HELP_H

#include "cli/command.h"

#define ABOUT_PSI                                                                                  \
    "Two parties find what their sets share. The client learns which of its items the\n"           \
    "server has, and each learns the size of the other's set, but nothing else.\n"
#define ABOUT_EXIT_STATUS "0 done, also with no match; 1 the run failed; 2 bad usage or input.\n"

void print_overview(FILE *file);
void print_help(const command *cmd);
/* The words that may follow these, one a line. None means that a file's name may. */
void print_completions(char **words);

/* The protocols' options, each once, and then NULL. */
const psi_option *option_at(size_t i);
typedef struct option_text {
    const char *value;
    char uses[400]; /* its choices, and the protocols that have it */
} option_text;
option_text option_text_of(const psi_option *option);

#endif
