#include "session/config.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "session/operations.h"

psi_status psi_config_new(psi_config **out, psi_error *err) {
    psi_config cfg = {.keys.kind = PSI_KIND_TEXT,
                      .ops = PSI_OP_BIT(PSI_INTERSECT_OP),
                      .threads = 1,
                      .budget = {INFINITY, INFINITY},
                      .timeout = 30};
    *out = NULL;
    PSI_TRY(psi_backend_open(&cfg.backend, "auto", err));
    *out = malloc(sizeof cfg);
    if (!*out) return psi_fail(err, PSI_ERR_MEMORY, "out of memory");
    **out = cfg;
    return PSI_OK;
}

void psi_config_free(psi_config *cfg) { free(cfg); }

void psi_config_on_progress(psi_config *cfg, psi_progress_fn *report, void *context) {
    cfg->report_progress = report;
    cfg->progress_context = context;
}

static psi_status set_protocol(psi_config *cfg, const char *name, psi_error *err) {
    if (psi_protocol_named(name)) {
        cfg->protocol = psi_protocol_named(name);
        return PSI_OK;
    }
    return psi_fail(err, PSI_ERR_USAGE, "unknown protocol '%s'; the protocols are %s", name,
                    psi_protocols_that(NULL).text);
}

static psi_status set_protocol_option(psi_config *cfg, const char *name, const char *value,
                                      psi_error *err) {
    const psi_option *option = cfg->protocol ? psi_option_named(cfg->protocol, name) : NULL;
    if (!option) option = psi_any_option_named(name);
    if (!option) return psi_fail(err, PSI_ERR_USAGE, "unknown option '%s'", name);

    for (psi_setting *s = cfg->settings; s < cfg->settings + PSI_MAX_OPTIONS; s++) {
        if (s->name[0] && strcmp(s->name, name) != 0) continue;
        PSI_TRY(psi_option_parse(&s->value, option, value, err));
        psi_write_name(s->name, name);
        return PSI_OK;
    }
    return psi_fail(err, PSI_ERR_USAGE, "no protocol has that many options");
}

/* An empty value, as from a variable that was never set, must not quietly turn TLS off. */
static psi_status set_tls_option(char *out, const char *name, const char *value, psi_error *err) {
    if (!value[0] || strlen(value) >= PSI_TLS_TEXT_SIZE)
        return psi_fail(err, PSI_ERR_USAGE, "%s must be 1 to %d bytes long", name,
                        PSI_TLS_TEXT_SIZE - 1);
    memcpy(out, value, strlen(value) + 1);
    return PSI_OK;
}

static psi_status set_tls_clients(psi_tls_options *tls, const char *value, psi_error *err) {
    static const char *const choices[] = {"required", "optional", NULL};
    double optional;
    PSI_TRY(psi_option_parse(&optional, &(psi_option){.name = "tls-clients", .choices = choices},
                             value, err));
    tls->clients = optional == 1 ? PSI_TLS_OPTIONAL : PSI_TLS_REQUIRED;
    return PSI_OK;
}

static psi_status set_switch(bool *out, const char *name, const char *value, psi_error *err) {
    static const char *const choices[] = {"no", "yes", NULL};
    double yes;
    PSI_TRY(psi_option_parse(&yes, &(psi_option){.name = name, .choices = choices}, value, err));
    *out = yes == 1;
    return PSI_OK;
}

static psi_status set_kind(psi_config *cfg, const char *value, psi_error *err) {
    double kind;
    PSI_TRY(psi_option_parse(&kind, &(psi_option){.name = "kind", .choices = psi_kind_names}, value,
                             err));
    cfg->keys.kind = (psi_kind)kind;
    cfg->kind_named = true;
    return PSI_OK;
}

static psi_status set_region(psi_config *cfg, const char *value, psi_error *err) {
    const psi_phone_plan *plan = psi_plan_of_region(value);
    if (!plan)
        return psi_fail(err, PSI_ERR_USAGE,
                        "region must be a country's two letters in ISO 3166, as GB or US, not '%s'",
                        value);
    cfg->keys.region = plan;
    return PSI_OK;
}

static psi_status set_ops(psi_config *cfg, const char *value, psi_error *err) {
    PSI_TRY(psi_ops_parse(&cfg->ops, value, err));
    cfg->keys.keeping = cfg->ops & PSI_OP_BIT(PSI_UNION_OP);
    return PSI_OK;
}

psi_status psi_config_set(psi_config *cfg, const char *name, const char *value, psi_error *err) {
    if (strcmp(name, "tls-cert") == 0) return set_tls_option(cfg->tls.cert, name, value, err);
    if (strcmp(name, "tls-key") == 0) return set_tls_option(cfg->tls.key, name, value, err);
    if (strcmp(name, "tls-ca") == 0) return set_tls_option(cfg->tls.ca, name, value, err);
    if (strcmp(name, "tls-name") == 0) return set_tls_option(cfg->tls.name, name, value, err);
    if (strcmp(name, "tls-clients") == 0) return set_tls_clients(&cfg->tls, value, err);
    if (strcmp(name, "budget") == 0)
        return psi_parse_number(&cfg->budget.items, name, value, (psi_range){0, 1e15, true}, err);
    if (strcmp(name, "budget-period") == 0)
        return psi_parse_number(&cfg->budget.seconds, name, value, (psi_range){1, 1e10, false},
                                err);
    if (strcmp(name, "kind") == 0) return set_kind(cfg, value, err);
    if (strcmp(name, "region") == 0) return set_region(cfg, value, err);
    if (strcmp(name, "skip-invalid") == 0)
        return set_switch(&cfg->keys.skip_invalid, name, value, err);
    if (strcmp(name, "profile") == 0) return set_switch(&cfg->profile, name, value, err);
    if (strcmp(name, "insecure") == 0) return set_switch(&cfg->insecure, name, value, err);
    if (strcmp(name, "protocol") == 0) return set_protocol(cfg, value, err);
    if (strcmp(name, "op") == 0) return set_ops(cfg, value, err);
    if (strcmp(name, "min-client-size") == 0)
        return psi_parse_number(&cfg->min_client_size, name, value,
                                (psi_range){0, PSI_MAX_ITEMS, true}, err);
    if (strcmp(name, "link") == 0) return psi_link_parse(&cfg->link, value, err);
    if (strcmp(name, "timeout") == 0)
        return psi_parse_number(&cfg->timeout, name, value, (psi_range){0.25, 1e6, false}, err);
    if (strcmp(name, "backend") == 0) {
        psi_backend backend;
        PSI_TRY(psi_backend_open(&backend, value, err));
        cfg->backend = backend;
        return PSI_OK;
    }
    if (strcmp(name, "threads") == 0) {
        double threads;
        PSI_TRY(
            psi_parse_number(&threads, name, value, (psi_range){1, PSI_MAX_THREADS, true}, err));
        cfg->threads = (unsigned)threads;
        return PSI_OK;
    }
    return set_protocol_option(cfg, name, value, err);
}

psi_status psi_set_new_as(psi_set **out, const psi_item *items, size_t count, const psi_config *cfg,
                          psi_error *err) {
    return psi_set_of_items(out, items, count, &cfg->keys, err);
}

const psi_protocol *psi_config_protocol(const psi_config *cfg) {
    return cfg->protocol ? cfg->protocol : psi_protocol_at(0);
}

psi_status psi_config_check(const psi_config *cfg, const psi_protocol *protocol, psi_error *err) {
    for (const psi_setting *s = cfg->settings; s < cfg->settings + PSI_MAX_OPTIONS; s++) {
        const psi_option *option = psi_option_named(protocol, s->name);
        if (s->name[0] && !(option && psi_option_allows(option, s->value)))
            return psi_fail(err, PSI_ERR_USAGE, "%s%s does not apply to protocol %s",
                            option ? "that " : "", s->name, protocol->name);
    }
    PSI_TRY(psi_require_ops(protocol, cfg->ops, PSI_ERR_USAGE, err));
    return psi_config_check_security(cfg, protocol, 0, 0, err);
}

psi_status psi_config_check_security(const psi_config *cfg, const psi_protocol *protocol,
                                     uint64_t server_size, uint64_t client_size, psi_error *err) {
    const char *weakness = psi_weakness(protocol, cfg->settings, server_size, client_size);
    if (!weakness || cfg->insecure) return PSI_OK;
    return psi_fail(err, PSI_ERR_USAGE, "%s needs --insecure: %s", protocol->name, weakness);
}

psi_status psi_config_check_client(const psi_config *cfg, psi_error *err) {
    if (!(cfg->ops & (cfg->ops - 1))) return PSI_OK;
    return psi_fail(err, PSI_ERR_USAGE, "a client asks for one op; only a server allows several");
}

psi_status psi_config_check_labels(const psi_config *cfg, const psi_protocol *protocol,
                                   bool labeled, psi_error *err) {
    const psi_setting *size = psi_setting_named(cfg->settings, "label-size");
    if (labeled && !protocol->has_labels)
        return psi_fail(err, PSI_ERR_USAGE, "protocol %s returns no labels; these do: %s",
                        protocol->name, psi_protocols_that(psi_returns_labels).text);
    if (!labeled && size && size->value > 0)
        return psi_fail(err, PSI_ERR_USAGE, "label-size applies only to a set that has labels");
    return PSI_OK;
}

psi_status psi_config_check_budget(const psi_config *cfg, bool has_database, psi_error *err) {
    if (isfinite(cfg->budget.items) && !has_database)
        return psi_fail(err, PSI_ERR_USAGE, "budget applies only to a server with a database");
    if (isfinite(cfg->budget.seconds) && !isfinite(cfg->budget.items))
        return psi_fail(err, PSI_ERR_USAGE, "budget-period needs a budget");
    return PSI_OK;
}

void psi_config_settle(psi_setting out[PSI_MAX_OPTIONS], const psi_config *cfg) {
    const psi_protocol *protocol = psi_config_protocol(cfg);
    for (size_t i = 0; i < psi_option_count(protocol); i++) {
        const psi_option *option = &protocol->options[i];
        const psi_setting *given = psi_setting_named(cfg->settings, option->name);
        psi_write_name(out[i].name, option->name);
        out[i].value = given ? given->value : option->preset;
    }
}
