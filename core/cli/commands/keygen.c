/* psi keygen: a key for two parties to share. */
#include <string.h>

#include "cli/command.h"

static psi_status run(const arguments *args, psi_error *err) {
    const char *path = args->values[FLAG_OUT];
    if (strcmp(path, "-") == 0)
        return psi_fail(err, PSI_ERR_USAGE, "psi keygen writes a file, not standard output");
    PSI_TRY(psi_keygen(path, err));
    (void)fputs("wrote a new key; give the other party a copy in private, for --pair-key\n",
                stderr);
    return PSI_OK;
}

const command keygen_command = {
    .name = "keygen",
    .summary = "make a secret key for a server and its client to share",
    .details =
        "Writes a new key to a file that only you can read, and never replaces a file. Given to\n"
        "both parties as --pair-key, it authenticates each to the other and encrypts the run.\n\n"
        "  psi keygen --out pair.key\n",
    .required = FLAG(OUT),
    .run = run,
};
