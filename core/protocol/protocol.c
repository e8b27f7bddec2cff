#include "protocol/protocol.h"

size_t psi_option_count(const psi_protocol *p) {
    size_t count = 0;
    while (p->options && p->options[count].name) count++;
    return count;
}

const psi_option *psi_option_named(const psi_protocol *p, const char *name) {
    for (const psi_option *o = p->options; o && o->name; o++)
        if (strcmp(o->name, name) == 0) return o;
    return NULL;
}

const psi_offering *psi_offering_named(const psi_protocol *p, const char *operation) {
    for (const psi_offering *o = p->offerings; o->operation; o++)
        if (strcmp(o->operation, operation) == 0) return o;
    return NULL;
}

bool psi_takes_labels(const psi_protocol *p) {
    unsigned columns = 0;
    for (const psi_offering *o = p->offerings; o->operation; o++)
        columns |= o->accepts | psi_operation_named(o->operation)->needs[PSI_SERVER];
    return columns & PSI_COLUMN_LABELS;
}

psi_case psi_default_case(const psi_protocol *p, uint64_t server_size, uint64_t client_size) {
    psi_case c = {p, p->offerings, server_size, client_size, .threads = 1};
    for (size_t i = 0; i < psi_option_count(p); i++) c.options[i] = p->options[i].preset;
    return c;
}

const char *psi_inherent_weakness(const psi_protocol *p) {
    const psi_case c = psi_default_case(p, 0, 0);
    return psi_weakness(&c);
}

/* ---- What an entry lacks, or NULL ---- */

static bool is_name(const char *name) {
    return name && name[0] && strlen(name) < PSI_NAME_SIZE &&
           !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-")];
}

static const char *lacking_in_offering(const psi_offering *o) {
    if (!psi_operation_named(o->operation)) return "a row in the table of operations";
    if (!o->adversary) return "an adversary";
    if (!o->learns[PSI_SERVER] || !o->learns[PSI_CLIENT]) return "what each party learns";
    if (!o->memory) return "a memory function";
    if (!o->traffic) return "a traffic function";
    return o->serve && o->query ? NULL : "a serve and a query function";
}

static const char *lacking_in_option(const psi_option *o) {
    if (!is_name(o->name)) return "a name of 1 to 15 lower-case letters, digits and hyphens";
    if (!o->help) return "help";
    return psi_option_allows(o, o->preset) ? NULL : "a preset that it allows";
}

static const char *lacking_in_entry(const psi_protocol *p) {
    const psi_storage *s = p->storage;
    if (!is_name(p->name)) return "a name of 1 to 15 lower-case letters, digits and hyphens";
    if (!p->summary || !p->paper) return "a summary and a paper";
    if (!p->offerings || !p->offerings->operation) return "an operation";
    if (!p->test_sizes.server || !p->test_sizes.client) return "test_sizes";
    if (!p->bench_sizes.server || !p->bench_sizes.client) return "bench_sizes";
    if (s && s->build && !(s->change && s->rotate && s->describe))
        return "change, rotate and describe beside its storage's build";
    if (psi_option_count(p) > PSI_MAX_OPTIONS) return "at most 16 options";
    if (psi_option_count(p) > PSI_STORED_OPTIONS && psi_keeps_database(p))
        return "at most 8 options, as a database holds no more";
    return NULL;
}

psi_status psi_protocol_check(const psi_protocol *p, psi_error *err) {
    const char *lacking = lacking_in_entry(p);
    if (lacking)
        return psi_fail(err, PSI_ERR_USAGE, "the table entry of protocol %s needs %s",
                        p->name ? p->name : "(unnamed)", lacking);
    for (const psi_offering *o = p->offerings; o->operation; o++)
        if (lacking_in_offering(o))
            return psi_fail(err, PSI_ERR_USAGE, "operation %s of protocol %s needs %s",
                            o->operation, p->name, lacking_in_offering(o));
    for (const psi_option *o = p->options; o && o->name; o++)
        if (lacking_in_option(o))
            return psi_fail(err, PSI_ERR_USAGE, "option %s of protocol %s needs %s", o->name,
                            p->name, lacking_in_option(o));
    return PSI_OK;
}
