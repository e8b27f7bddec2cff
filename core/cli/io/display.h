/* What psi tells the person who runs it, on standard error. */
#pragma once

#include "cli/files/file.h"

/* Has runs with these options draw a progress bar, if standard error is a terminal. */
void show_progress(psi_config *cfg);
/* Draws that bar, empty, for something that comes before a run. */
void show_phase(const char *phase);
void hide_progress(void);

void write_tally(FILE *file, const char *path, psi_tally tally);
void show_tally(const char *path, psi_tally tally);
psi_notice_fn show_notice;
void show_error(const psi_error *err);
