/* Writing results and records, so that a file appears whole or not at all. */
#pragma once

#include "cli/command.h"
#include "cli/files/file.h"

/* Finds out before a run whether --out and --stats can be written, and spare every input. */
PSI_MUST_USE psi_status check_outputs(const arguments *args, psi_error *err);

/* To --out or standard output. */
PSI_MUST_USE psi_status write_result(const arguments *args, const psi_file *file,
                                     const psi_set *set, const psi_result *result, psi_error *err);
/* Writes the record to --stats, if that was given: in place of what is there, or after it. */
PSI_MUST_USE psi_status write_record(const arguments *args, const psi_result *result, bool append,
                                     psi_error *err);

PSI_MUST_USE psi_status flush_standard_output(psi_error *err);
