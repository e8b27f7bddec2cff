/* A party's options. psilab.h declares the functions that set them. */
#ifndef PSI_SESSION_CONFIG_H
#define PSI_SESSION_CONFIG_H

#include "net/link.h"
#include "net/tls.h"
#include "protocols/protocol.h"

typedef struct psi_setting {
    char name[PSI_NAME_SIZE]; /* empty if unused */
    double value;
} psi_setting;

struct psi_config {
    const psi_protocol *protocol; /* NULL unless one was named */
    psi_setting settings[PSI_MAX_OPTIONS];
    psi_backend backend;
    unsigned threads;
    psi_link link;
    psi_tls_options tls;
    double timeout;
    psi_progress_fn *report_progress;
    void *progress_context;
};

/* The protocol that a server with these options runs. */
const psi_protocol *psi_config_protocol(const psi_config *cfg);
/* Fails if an option was set that the protocol does not have. */
PSI_MUST_USE psi_status psi_config_check(const psi_config *cfg, const psi_protocol *protocol,
                                         psi_error *err);
/* NULL if there is none of that name. */
const psi_setting *psi_setting_named(const psi_setting settings[PSI_MAX_OPTIONS], const char *name);

#endif
