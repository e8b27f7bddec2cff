/* TLS 1.3 over another stream, through OpenSSL. No setting turns a check off. */
#pragma once

#include "base/bits.h"
#include "base/memory.h"
#include "net/stream.h"

enum { PSI_TLS_TEXT_SIZE = 1024 };

typedef enum psi_tls_clients { PSI_TLS_UNSAID, PSI_TLS_REQUIRED, PSI_TLS_OPTIONAL } psi_tls_clients;

/* Each is empty if it was not given, and all are if TLS is not wanted. */
typedef struct psi_tls_options {
    char cert[PSI_TLS_TEXT_SIZE], key[PSI_TLS_TEXT_SIZE]; /* our own, as PEM files */
    char ca[PSI_TLS_TEXT_SIZE];   /* who may sign the peer's: a PEM file, or "system" */
    char name[PSI_TLS_TEXT_SIZE]; /* what a server's must name, if not the host that was dialled */
    psi_tls_clients clients;      /* whether a server with a ca admits a client without one */
} psi_tls_options;

static inline bool psi_tls_wanted(const psi_tls_options *options) {
    return options->cert[0] || options->key[0] || options->ca[0] || options->name[0] ||
           options->clients;
}

typedef struct psi_tls psi_tls; /* one side of one connection */

/* Reads the files. */
PSI_MUST_USE psi_status psi_tls_new(psi_tls **out, psi_arena *arena, const psi_tls_options *options,
                                    bool at_server, psi_error *err);

/* Shakes hands within timeout seconds, and replaces *stream with the secured one. A client passes
 * the host that it dialled. */
PSI_MUST_USE psi_status psi_tls_secure(psi_tls *tls, psi_stream *stream, const char *host,
                                       double timeout, psi_error *err);

/* A hash of whom the peer's certificate names, which a renewal keeps. Zero if it showed none. */
PSI_MUST_USE psi_status psi_tls_identify(const psi_tls *tls, psi_block *out, psi_error *err);

/* A stream fails with a mere errno. If TLS was the cause, this puts its reason in *err. */
void psi_tls_explain(const psi_tls *tls, psi_error *err);
