/* What psi tells the person who runs it, on standard error. */
#ifndef PSI_CLI_IO_DISPLAY_H
#define PSI_CLI_IO_DISPLAY_H

#include <stdio.h>

#include "session/record.h"

/* Has runs with these options draw a progress bar, if standard error is a terminal. */
void show_progress(psi_config *cfg);
void hide_progress(void);

/* What became of a file's rows. */
void show_tally(const char *path, const psi_tally *tally, uint64_t distinct);
void show_summary(FILE *file, const psi_report *report);
/* Where the time of a setup went. */
void show_steps(FILE *file, const double seconds[PSI_STEPS]);
void show_error(const psi_error *err);

#endif
