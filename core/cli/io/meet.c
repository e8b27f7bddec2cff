#include "cli/io/meet.h"

#include <math.h>
#include <stdio.h>

psi_status start_listening(psi_listener **out, psi_arena *arena, const arguments *args,
                           psi_error *err) {
    PSI_TRY(psi_listen(out, args->values[FLAG_LISTEN], err));
    PSI_TRY(psi_defer(arena, psi_release_listener, *out, err));
    (void)fprintf(stderr, "listening on %s\n", psi_listener_address(*out));
    return PSI_OK;
}

psi_status open_venue(venue *out, psi_arena *arena, const arguments *args, psi_error *err) {
    *out = (venue){.address = args->values[FLAG_CONNECT], .timeout = args->cfg->timeout};
    return out->address ? PSI_OK : start_listening(&out->listener, arena, args, err);
}

psi_status next_connection(psi_connection **out, venue *v, psi_arena *arena, psi_error *err) {
    if (v->made[0]) {
        *out = v->made[v->meetings++];
        return PSI_OK;
    }
    PSI_TRY(v->address ? psi_connect(out, v->address, v->timeout, err)
                       : psi_accept(v->listener, out, v->timeout, err));
    return psi_defer(arena, psi_release_connection, *out, err);
}

psi_status meet_peer(psi_connection **out, psi_arena *arena, const arguments *args,
                     psi_error *err) {
    PSI_SCRATCH(scratch);
    venue v;
    PSI_TRY(open_venue(&v, &scratch, args, err));
    return next_connection(out, &v, arena, err);
}

/* The wait is short, as the party's own user is waiting for the error. A peer that comes later
 * finds nobody, and says so after its timeout. */
void withdraw(const arguments *args) {
    PSI_SCRATCH(scratch);
    psi_config cfg = *args->cfg;
    const char *address = args->values[FLAG_LISTEN];
    venue v = {.address = args->values[FLAG_CONNECT], .timeout = fmin(cfg.timeout, 2)};
    psi_connection *connection;
    psi_error err;
    cfg.timeout = v.timeout;
    if (address) {
        const char *port = strrchr(address, ':');
        if (!port || strcmp(port, ":0") == 0) return; /* nobody could know the port */
        if (psi_listen(&v.listener, address, &err) != PSI_OK ||
            psi_defer(&scratch, psi_release_listener, v.listener, &err) != PSI_OK)
            return;
    }
    if (next_connection(&connection, &v, &scratch, &err) == PSI_OK)
        (void)!psi_withdraw(connection, address, &cfg, &err);
}
