#include "cli/io/connect.h"

#include <string.h>

double timeout_of(const arguments *args) { return psi_config_get(args->cfg, "timeout").number; }

static void announce(const psi_listener *listener) {
    (void)fprintf(stderr, "listening on %s\n", psi_listener_address(listener));
}

psi_status start_listening(psi_listener **out, const arguments *args, psi_error *err) {
    PSI_TRY(psi_listen(out, args->values[FLAG_LISTEN], err));
    announce(*out);
    return PSI_OK;
}

psi_status start_serving(psi_listener **out, const arguments *args, psi_error *err) {
    PSI_TRY(psi_listen(out, args->values[FLAG_LISTEN], err));
    PSI_TRY(psi_listener_check(*out, args->cfg, err));
    announce(*out);
    return PSI_OK;
}

psi_status connect_to_peer(psi_connection **out, psi_listener *listener, const arguments *args,
                           psi_error *err) {
    return listener ? psi_accept(listener, out, timeout_of(args), err)
                    : psi_connect(out, args->values[FLAG_CONNECT], timeout_of(args), err);
}

/* The wait is short, as the party's own user is waiting for the error. A peer that comes later
 * finds nobody, and says so after its timeout. */
static psi_status tell_peer(const arguments *args, psi_error *err) {
    OWNED(psi_listener, listener);
    OWNED(psi_connection, connection);
    const char *address = args->values[FLAG_LISTEN];
    const char *port = address ? strrchr(address, ':') : NULL;
    if (address && (!port || strcmp(port, ":0") == 0)) return PSI_OK; /* nobody knows the port */
    if (timeout_of(args) > 2) PSI_TRY(psi_config_set(args->cfg, "timeout", "2", err));
    if (address) PSI_TRY(psi_listen(&listener, address, err));
    PSI_TRY(connect_to_peer(&connection, listener, args, err));
    return psi_withdraw(connection, address, args->cfg, err);
}

psi_status withdraw(const arguments *args, const psi_error *failure) {
    (void)!tell_peer(args, &(psi_error){0});
    return failure->status;
}
