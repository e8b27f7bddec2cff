#include "cli/meet.h"

#include <stdio.h>

psi_status start_listening(psi_listener **out, psi_arena *arena, const arguments *args,
                           psi_error *err) {
    PSI_TRY(psi_listen(out, args->values[FLAG_LISTEN], err));
    PSI_TRY(psi_defer(arena, psi_release_listener, *out, err));
    (void)fprintf(stderr, "listening on %s\n", psi_listener_address(*out));
    return PSI_OK;
}

psi_status meet_peer(psi_connection **out, psi_arena *arena, const arguments *args,
                     psi_error *err) {
    if (args->values[FLAG_CONNECT]) {
        PSI_TRY(psi_connect(out, args->values[FLAG_CONNECT], args->cfg->timeout, err));
    } else {
        PSI_SCRATCH(scratch);
        psi_listener *listener;
        PSI_TRY(start_listening(&listener, &scratch, args, err));
        PSI_TRY(psi_accept(listener, out, args->cfg->timeout, err));
    }
    return psi_defer(arena, psi_release_connection, *out, err);
}
