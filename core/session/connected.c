/* psi_serve and psi_query: a run over TCP, under an emulated link and TLS where they are wanted. */
#include "net/shaper.h"
#include "net/tcp.h"
#include "session/session.h"

static psi_status run_secured(psi_stream stream, const char *host, psi_result **out, psi_role role,
                              const psi_set *set, const psi_config *cfg, psi_error *err) {
    PSI_SCRATCH(scratch);
    psi_tls *tls;
    PSI_TRY(psi_tls_new(&tls, &scratch, &cfg->tls, role == PSI_SERVER, err));
    PSI_TRY(psi_tls_secure(tls, &stream, host, cfg->timeout, err));
    if (psi_session_run(stream, out, role, set, cfg, &psi_os_random, err) == PSI_OK) return PSI_OK;
    psi_tls_explain(tls, err);
    return err->status;
}

static psi_status run_connected(psi_connection *connection, psi_result **out, psi_role role,
                                const psi_set *set, const psi_config *cfg, psi_error *err) {
    PSI_SCRATCH(scratch);
    psi_stream stream;
    *out = NULL;
    PSI_TRY(psi_shape(&stream, &scratch, &connection->socket, &cfg->link, role == PSI_SERVER, err));
    return psi_tls_wanted(&cfg->tls)
               ? run_secured(stream, connection->host, out, role, set, cfg, err)
               : psi_session_run(stream, out, role, set, cfg, &psi_os_random, err);
}

psi_status psi_serve(psi_connection *connection, psi_result **out, const psi_set *set,
                     const psi_config *cfg, psi_error *err) {
    return run_connected(connection, out, PSI_SERVER, set, cfg, err);
}

psi_status psi_query(psi_connection *connection, psi_result **out, const psi_set *set,
                     const psi_config *cfg, psi_error *err) {
    return run_connected(connection, out, PSI_CLIENT, set, cfg, err);
}
