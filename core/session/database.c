#include "session/database.h"

#include "base/secret.h"
#include "protocols/oprf_filter/oprf_filter.h"

static psi_status take_setting(psi_config *cfg, size_t i, const psi_db *db, const psi_config *given,
                               psi_error *err) {
    const psi_option *option = &cfg->protocol->options[i];
    const psi_setting *stored = psi_setting_named(db->parameters.settings, option->name);
    const psi_setting *wanted = psi_setting_named(given->settings, option->name);
    const double value = stored ? stored->value : option->preset;
    if (!psi_option_allows(option, value))
        return psi_fail(err, PSI_ERR_INPUT, "%s has a %s that only a newer program knows",
                        db->folder->path, option->name);
    if (wanted && option->fixed && wanted->value != value)
        return psi_fail(err, PSI_ERR_USAGE, "%s was built with %s %s, which cannot change",
                        db->folder->path, option->name, psi_option_show(option, value).text);
    psi_write_name(cfg->settings[i].name, option->name);
    cfg->settings[i].value = wanted ? wanted->value : value;
    return PSI_OK;
}

static bool knows_terms(const psi_protocol *protocol, const psi_db_parameters *parameters) {
    bool known = protocol && psi_keeps_database(protocol);
    for (const psi_setting *s = parameters->settings; s < parameters->settings + PSI_MAX_OPTIONS;
         s++)
        known = known && (!s->name[0] || psi_option_named(protocol, s->name));
    return known;
}

psi_status psi_db_require_form(const psi_db *db, psi_key_form form, psi_error *err) {
    char name[PSI_NAME_SIZE];
    psi_key_form_name(name, form);
    if (strncmp(name, db->parameters.item_kind, PSI_NAME_SIZE) == 0) return PSI_OK;
    return psi_fail(err, PSI_ERR_USAGE, "%s was built for the item kind %s, and cannot take %s",
                    db->folder->path, psi_key_form_describe(db->parameters.item_kind).text,
                    psi_key_form_describe(name).text);
}

psi_status psi_db_config(psi_config *out, const psi_db *db, const psi_config *given,
                         psi_error *err) {
    const psi_protocol *protocol = psi_protocol_named(db->parameters.protocol);
    psi_key_form form;
    if (!knows_terms(protocol, &db->parameters) ||
        !psi_key_form_named(&form, db->parameters.item_kind))
        return psi_fail(err, PSI_ERR_INPUT,
                        "%s has a protocol, option or item kind that only a newer program knows",
                        db->folder->path);
    if (given->protocol && given->protocol != protocol)
        return psi_fail(err, PSI_ERR_USAGE, "%s was built for protocol %s, which cannot change",
                        db->folder->path, protocol->name);
    if (given->kind_named)
        PSI_TRY(psi_db_require_form(db, (psi_key_form){given->keys.kind, form.more_columns}, err));
    PSI_TRY(psi_config_check(given, protocol, err));
    if (given->ops != PSI_OP_BIT(PSI_INTERSECT_OP))
        return psi_fail(
            err, PSI_ERR_USAGE,
            "a database serves only intersect: a count needs a fresh key, and so --set");
    *out = *given;
    out->keys.kind = form.kind;
    out->protocol = protocol;
    memset(out->settings, 0, sizeof out->settings);
    for (size_t i = 0; i < psi_option_count(protocol); i++)
        PSI_TRY(take_setting(out, i, db, given, err));
    return PSI_OK;
}

/* A party with no peer. */
typedef struct workshop {
    psi_config cfg;
    psi_party party;
    psi_encoder encoder;
    double options[PSI_MAX_OPTIONS];
    const psi_keeper *keeper;
} workshop;

static void wipe_stack(void *unused) {
    (void)unused;
    psi_wipe_stack();
}

static psi_status open_workshop(workshop *w, psi_arena *arena, psi_error *err) {
    psi_setting settings[PSI_MAX_OPTIONS] = {0};
    psi_config_settle(settings, &w->cfg);
    for (size_t i = 0; i < PSI_MAX_OPTIONS; i++) w->options[i] = settings[i].value;
    w->party = (psi_party){.arena = arena, .be = &w->cfg.backend, .rng = &psi_os_random};
    w->keeper = w->cfg.protocol->keeper;
    w->encoder = w->keeper ? (psi_encoder){.side = {w->keeper->oprf, .party = &w->party}}
                           : psi_flow_encoder(w->cfg.protocol, w->options, &w->party);
    w->encoder.report_progress = w->cfg.report_progress;
    w->encoder.progress_context = w->cfg.progress_context;
    PSI_TRY(psi_defer(arena, wipe_stack, NULL, err));
    return psi_pool_new(&w->party.pool, arena, w->cfg.threads, err);
}

psi_status psi_require_storable(const psi_protocol *protocol, psi_error *err) {
    if (psi_keeps_database(protocol)) return PSI_OK;
    return psi_fail(err, PSI_ERR_USAGE, "protocol %s has no encoding to store; these do: %s",
                    protocol->name, psi_protocols_that(psi_keeps_database).text);
}

const psi_protocol *psi_db_protocol(const psi_config *cfg) {
    return cfg->protocol ? cfg->protocol : psi_protocol_named("oprf");
}

static psi_status pour_set(const void *context, psi_sink into, psi_error *err) {
    const psi_set *set = context;
    return into.put(into.context, set->items, set->size * sizeof *set->items, err);
}

/* From the set if there is one. */
static psi_status build(const char *folder, psi_work *out, const psi_set *set, psi_digests items,
                        psi_key_form form, const psi_config *cfg, psi_error *err) {
    workshop w = {.cfg = *cfg};
    PSI_SCRATCH(arena);
    psi_db_parameters parameters = {0};
    w.cfg.protocol = psi_db_protocol(cfg);
    PSI_TRY(psi_require_storable(w.cfg.protocol, err));
    PSI_TRY(psi_config_check(&w.cfg, w.cfg.protocol, err));
    PSI_TRY(psi_config_check_labels(cfg, w.cfg.protocol, set && set->labels.bytes, err));
    psi_write_name(parameters.protocol, w.cfg.protocol->name);
    psi_key_form_name(parameters.item_kind, form);
    psi_config_settle(parameters.settings, &w.cfg);

    PSI_TRY(open_workshop(&w, &arena, err));
    out->items = set ? set->size : 0;
    PSI_TRY(w.keeper ? w.keeper->build(folder, &w.encoder, &parameters, w.options, set, err)
                     : psi_db_create(folder, &out->items, &w.encoder, &parameters, items, err));
    memcpy(out->steps, w.encoder.seconds, sizeof out->steps);
    return PSI_OK;
}

psi_status psi_db_build_from(const char *folder, psi_work *out, psi_digests items,
                             psi_key_form form, const psi_config *cfg, psi_error *err) {
    return build(folder, out, NULL, items, form, cfg, err);
}

psi_status psi_db_build_of(const char *folder, psi_work *out, const psi_set *set,
                           const psi_config *cfg, psi_error *err) {
    return build(folder, out, set, (psi_digests){pour_set, set}, set->form, cfg, err);
}

psi_status psi_db_build(const char *folder, const psi_set *set, const psi_config *cfg,
                        psi_error *err) {
    return psi_db_build_of(folder, &(psi_work){0}, set, cfg, err);
}

static psi_status change(psi_db *db, uint64_t *changed, bool adding, const psi_set *set,
                         const psi_config *cfg, psi_error *err) {
    workshop w;
    PSI_SCRATCH(arena);
    *changed = 0;
    PSI_TRY(psi_db_config(&w.cfg, db, cfg, err));
    PSI_TRY(psi_db_require_form(db, set->form, err));
    if (adding && set->labels.bytes)
        PSI_TRY(psi_config_check_labels(cfg, w.cfg.protocol, true, err));
    PSI_TRY(open_workshop(&w, &arena, err));
    if (w.keeper) return w.keeper->change(db, changed, &w.encoder, w.options, adding, set, err);
    return psi_db_change(db, changed, &w.encoder, adding, set->items, set->size, err);
}

psi_status psi_db_add(psi_db *db, uint64_t *added, const psi_set *set, const psi_config *cfg,
                      psi_error *err) {
    return change(db, added, true, set, cfg, err);
}

psi_status psi_db_remove(psi_db *db, uint64_t *removed, const psi_set *set, const psi_config *cfg,
                         psi_error *err) {
    return change(db, removed, false, set, cfg, err);
}

psi_status psi_db_rotate(psi_db *db, const psi_config *cfg, psi_error *err) {
    workshop w;
    PSI_SCRATCH(arena);
    PSI_TRY(psi_db_config(&w.cfg, db, cfg, err));
    PSI_TRY(open_workshop(&w, &arena, err));
    return w.keeper ? w.keeper->rotate(db, &w.encoder, w.options, err)
                    : psi_db_rekey(db, &w.encoder, err);
}
