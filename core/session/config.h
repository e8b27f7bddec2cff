/* A party's options. psilab.h declares the functions that set them. */
#ifndef PSI_SESSION_CONFIG_H
#define PSI_SESSION_CONFIG_H

#include "items/keys.h"
#include "net/link.h"
#include "net/tls.h"
#include "protocol/protocol.h"

struct psi_config {
    const psi_protocol *protocol; /* NULL unless one was named */
    psi_setting settings[PSI_MAX_OPTIONS];
    psi_key_rules keys;
    bool kind_named;
    unsigned
        ops; /* a PSI_OP_BIT for each that a server allows, or the one that a client asks for */
    double min_client_size;
    psi_backend backend;
    unsigned threads;
    bool insecure; /* permits a protocol with a weakness */
    psi_link link;
    psi_tls_options tls;
    psi_budget budget;
    double timeout;
    bool profile;
    psi_progress_fn *report_progress;
    void *progress_context;
};

/* The protocol that a server with these options runs. */
const psi_protocol *psi_config_protocol(const psi_config *cfg);
/* Fails if an option was set that the protocol does not have, or if the two are insecure at any
 * size and that is not permitted. */
PSI_MUST_USE psi_status psi_config_check(const psi_config *cfg, const psi_protocol *protocol,
                                         psi_error *err);
/* Fails if the protocol with these options is insecure at these sizes, and that is not permitted.
 */
PSI_MUST_USE psi_status psi_config_check_security(const psi_config *cfg,
                                                  const psi_protocol *protocol,
                                                  uint64_t server_size, uint64_t client_size,
                                                  psi_error *err);
/* Fails if there are several operations. */
PSI_MUST_USE psi_status psi_config_check_client(const psi_config *cfg, psi_error *err);
/* Fails if a server's set has labels that the protocol cannot return, or lacks some to pad. */
PSI_MUST_USE psi_status psi_config_check_labels(const psi_config *cfg, const psi_protocol *protocol,
                                                bool labeled, psi_error *err);
/* Fails if there is a budget, and no database to keep it in. */
PSI_MUST_USE psi_status psi_config_check_budget(const psi_config *cfg, bool has_database,
                                                psi_error *err);
/* Fills in every option of a server's protocol, in the table's order. out starts as zeros. */
void psi_config_settle(psi_setting out[PSI_MAX_OPTIONS], const psi_config *cfg);

#endif
