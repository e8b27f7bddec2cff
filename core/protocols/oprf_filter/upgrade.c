/* From a database of format 1 to one of format 2. Format 1 stored its defaults, a rate of 1e-9 and
 * a semi-honest adversary, just as it stored options that were named. Both become today's defaults.
 *
 * The key and the items stay. One transaction changes the options, the files and the format, so the
 * upgrade happens whole or not at all, and a server that is running reads one version or the other.
 */
#include "protocols/oprf_filter/oprf_filter.h"

/* The stored option of that name, if it has this value. */
static psi_setting *setting_at(psi_db_parameters *parameters, const char *name, double value) {
    for (psi_setting *s = parameters->settings; s < parameters->settings + PSI_STORED_OPTIONS; s++)
        if (strcmp(s->name, name) == 0 && s->value == value) return s;
    return NULL;
}

static psi_status raise_format(psi_ledger *ledger, void *forgets_log, psi_error *err) {
    if (*(bool *)forgets_log) PSI_TRY(psi_ledger_forget(ledger, PSI_DB_UPDATES, 0, err));
    return psi_ledger_raise_version(ledger, err);
}

/* No log leads to the new version, so that every client gets the new filter. */
static psi_status rebuild_filter(psi_run *run, psi_db_writer *w, psi_error *err) {
    PSI_TRY(psi_db_rewrite_base(run, w, err));
    PSI_TRY(psi_db_next_version(w, run->party.rng, err));
    w->header.base.version = w->header.log_start = w->header.version.number;
    return PSI_OK;
}

psi_status psi_oprf_filter_upgrade(psi_run *run, psi_error *err) {
    PSI_SCRATCH(arena);
    psi_db *db = run->db;
    psi_db_writer *w;
    if (!setting_at(&db->parameters, "fpr", PSI_FORMAT_1_RATE) &&
        !setting_at(&db->parameters, "adversary", PSI_SEMI_HONEST))
        return PSI_OK;
    PSI_TRY(psi_db_begin(&w, &arena, db, err));
    PSI_TRY(psi_db_refresh(db, err));
    if (db->format > 1) return PSI_OK; /* another process had the lock first */

    psi_setting *rate = setting_at(&w->header.parameters, "fpr", PSI_FORMAT_1_RATE);
    psi_setting *adversary = setting_at(&w->header.parameters, "adversary", PSI_SEMI_HONEST);
    if (adversary) adversary->value = PSI_MALICIOUS;
    if (rate) {
        const psi_case c = psi_case_of(run);
        rate->value = run->options[PSI_FPR] = psi_default_rate(&c);
        PSI_TRY(rebuild_filter(run, w, err));
    }
    return psi_db_commit(w, raise_format, &(bool){rate}, err);
}
