/* TLS 1.3 over another stream, through OpenSSL, with a pair key or with certificates. No setting
 * turns a check off. */
#pragma once

#include "base/memory.h"
#include "net/identity.h"
#include "net/stream.h"

enum { PSI_TLS_TEXT_SIZE = 1024 };

typedef enum psi_tls_clients { PSI_TLS_UNSAID, PSI_TLS_REQUIRED, PSI_TLS_OPTIONAL } psi_tls_clients;

/* Each is empty if it was not given, and all are if TLS is not wanted. */
typedef struct psi_tls_options {
    char pair_key[PSI_TLS_TEXT_SIZE];                     /* its file, in place of all the rest */
    char cert[PSI_TLS_TEXT_SIZE], key[PSI_TLS_TEXT_SIZE]; /* our own, as PEM files */
    char ca[PSI_TLS_TEXT_SIZE];   /* who may sign the peer's: a PEM file, or "system" */
    char name[PSI_TLS_TEXT_SIZE]; /* what a server's must name, if not the host that was dialled */
    psi_tls_clients clients;      /* whether a server with a ca admits a client without one */
    bool all_authorities;         /* as psi_identify_by_certificate takes it */
} psi_tls_options;

static inline bool psi_tls_uses_certificates(const psi_tls_options *options) {
    return options->cert[0] || options->key[0] || options->ca[0] || options->name[0] ||
           options->clients || options->all_authorities;
}

static inline bool psi_tls_wanted(const psi_tls_options *options) {
    return options->pair_key[0] || psi_tls_uses_certificates(options);
}

/* Whether a server can tell who a client is. */
static inline bool psi_tls_identifies(const psi_tls_options *options) {
    return options->pair_key[0] || options->ca[0];
}

typedef struct psi_tls psi_tls; /* one side of one connection */

/* Reads the files. */
PSI_MUST_USE psi_status psi_tls_new(psi_tls **out, psi_arena *arena, const psi_tls_options *options,
                                    bool at_server, psi_error *err);

/* Shakes hands within timeout seconds, and replaces *stream with the secured one. A client passes
 * the host that it dialled. */
PSI_MUST_USE psi_status psi_tls_secure(psi_tls *tls, psi_stream *stream, const char *host,
                                       double timeout, psi_error *err);

/* Who the peer is, by the pair key or by its certificate. */
PSI_MUST_USE psi_status psi_tls_identify(const psi_tls *tls, psi_identity *out, psi_error *err);

/* A stream fails with a mere errno. If TLS was the cause, this puts its reason in *err. */
void psi_tls_explain(const psi_tls *tls, psi_error *err);
