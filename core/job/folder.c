/* A job's handle, its agreement and its stage. */
#include "job/folder.h"

#include <inttypes.h>

#include "base/hash.h"

/* A psi_job_agreement, alike on every system. */
typedef struct stored_agreement {
    uint8_t id[32];
    psi_block peer;
    uint64_t bounds[2], capacities[2];
    uint32_t shards, outputs, shared, joins;
} stored_agreement;

psi_job_path psi_job_file(const psi_job *job, const char *name) {
    psi_job_path path = {.folder = job->folder, .tag = psi_load_block(job->plan.origin.nonce)};
    (void)snprintf(path.name, sizeof path.name, "%s", name);
    return path;
}

psi_job_path psi_job_file_of(const psi_job *job, const char *name, uint64_t number) {
    psi_job_path path = psi_job_file(job, "");
    (void)snprintf(path.name, sizeof path.name, "%s-%" PRIu64, name, number);
    return path;
}

psi_status psi_job_open(psi_job **out, const char *folder, psi_error *err) {
    PSI_SCRATCH(arena);
    psi_job *job;
    *out = NULL;
    PSI_TRY(PSI_NEW(&arena, job, 1, err));
    psi_arena_adopt(&job->arena, &arena);
    psi_status status = psi_folder_open(&job->folder, &job->arena, folder, false, err);
    if (status == PSI_OK) status = psi_job_load_plan(job, err);
    if (status == PSI_OK) status = psi_job_look(job, err);
    if (status == PSI_OK)
        *out = job;
    else
        psi_job_free(job);
    return status;
}

void psi_job_free(psi_job *job) {
    if (job) psi_arena_release(&job->arena);
}

const psi_job_origin *psi_job_origin_of(const psi_job *job) { return &job->plan.origin; }

bool psi_job_last_flaw(const psi_job *job, psi_job_flaw *out) {
    *out = job->flaw;
    return out->words[0];
}

/* ---- The agreement ---- */

const psi_job_agreement *psi_job_agreement_of(const psi_job *job) {
    return job->stage >= PSI_JOB_AGREED ? &job->agreement : NULL;
}

static bool is_possible(const psi_job_agreement *a) {
    return a->shards >= 1 && a->shards <= PSI_MAX_SHARDS &&
           psi_max(a->capacities[0], a->capacities[1]) <= PSI_MAX_ITEMS;
}

static psi_status load_agreement(psi_job *job, psi_error *err) {
    const psi_job_path path = psi_job_file(job, "agreed");
    stored_agreement s;
    PSI_TRY(psi_job_read_file(NULL, &s, path, sizeof s, err));
    job->agreement = (psi_job_agreement){.peer = s.peer,
                                         .bounds = {s.bounds[0], s.bounds[1]},
                                         .capacities = {s.capacities[0], s.capacities[1]},
                                         .shards = s.shards,
                                         .outputs = s.outputs,
                                         .shared = s.shared,
                                         .joins = s.joins};
    memcpy(job->agreement.id, s.id, sizeof s.id);
    return is_possible(&job->agreement) ? PSI_OK : psi_job_malformed(err, path);
}

/* The folder is fullest just before it is ready. Results take the place of the keys. */
static uint64_t disk_bytes(const psi_job_plan *plan, const psi_job_agreement *a) {
    const uint64_t values = plan->value_names.count;
    const uint64_t label = plan->labeled ? sizeof(uint16_t) : 0;
    const uint64_t items = a->shards * a->capacities[plan->origin.role];
    const uint64_t keys =
        plan->origin.bound * (sizeof(psi_block) + values * sizeof(psi_amount) + label);
    const uint64_t results = items * (a->outputs & PSI_OUTPUT_LABELS ? 1 + sizeof(uint64_t) : 1) +
                             (a->outputs & PSI_OUTPUT_ROWS ? items * sizeof(uint32_t) : 0);
    const uint64_t contents =
        psi_max(keys, results) + plan->origin.bound * 2 * sizeof(uint32_t) +
        items * (sizeof(psi_block) + values * sizeof(int64_t) + (label ? sizeof(uint64_t) : 0)) +
        plan->pieces * (a->shards * 5 * sizeof(uint64_t) + values * sizeof(psi_value_survey));
    const uint64_t files = 3 * (uint64_t)plan->pieces + 5 * (uint64_t)a->shards + 16;
    return (psi_ceil_div(contents, PSI_PAGE_CONTENTS) + files) * PSI_PAGE_SIZE;
}

static psi_status store_agreement(const psi_job *job, const psi_job_agreement *a, psi_error *err) {
    stored_agreement s = {.peer = a->peer,
                          .bounds = {a->bounds[0], a->bounds[1]},
                          .capacities = {a->capacities[0], a->capacities[1]},
                          .shards = a->shards,
                          .outputs = a->outputs,
                          .shared = a->shared,
                          .joins = a->joins};
    memcpy(s.id, a->id, sizeof s.id);
    if (!is_possible(a))
        return psi_fail(err, PSI_ERR_USAGE,
                        "a job has 1 to %d shards, each of at most %" PRIu64 " items",
                        PSI_MAX_SHARDS, PSI_MAX_ITEMS);
    PSI_TRY(psi_folder_require_space(job->folder, disk_bytes(&job->plan, a), err));
    return psi_job_write_file(psi_job_file(job, "agreed"), &s, sizeof s, PSI_KEEP_EARLIER, err);
}

psi_status psi_job_agree(psi_job *job, const psi_job_agreement *agreement, psi_error *err) {
    PSI_TRY(psi_job_look(job, err));
    if (job->stage == PSI_JOB_NEW) PSI_TRY(store_agreement(job, agreement, err));
    PSI_TRY(psi_job_begin(job, PSI_JOB_AGREED, err));
    if (memcmp(job->agreement.id, agreement->id, sizeof agreement->id) == 0) return PSI_OK;
    return psi_fail(err, PSI_ERR_PEER,
                    "the job in %s was agreed with another peer or other options",
                    job->folder->path);
}

/* ---- Stages ---- */

psi_status psi_job_load_summary(const psi_job *job, psi_job_summary *out, const char *name,
                                psi_error *err) {
    const psi_job_path path = psi_job_file(job, name);
    PSI_TRY(psi_job_read_file(NULL, out, path, sizeof *out, err));
    bool sound = out->longest_label <= PSI_MAX_LABEL_BYTES;
    for (size_t i = 0; i < PSI_MAX_VALUE_COLUMNS; i++)
        sound &= out->readings[i].decimals <= PSI_MAX_DECIMALS;
    return sound ? PSI_OK : psi_job_malformed(err, path);
}

psi_status psi_job_look(psi_job *job, psi_error *err) {
    static const char *const next[] = {"agreed", "ready", "settled", "released"};
    for (bool found; job->stage < PSI_JOB_RELEASED; job->stage++) {
        PSI_TRY(psi_job_path_exists(&found, psi_job_file(job, next[job->stage]), err));
        if (!found) break;
        if (job->stage == PSI_JOB_NEW) PSI_TRY(load_agreement(job, err));
        if (job->stage == PSI_JOB_AGREED)
            PSI_TRY(psi_job_load_summary(job, &job->summary, "ready", err));
    }
    return PSI_OK;
}

static psi_status too_early(const psi_folder *folder, const char *step, psi_error *err) {
    return psi_fail(err, PSI_ERR_USAGE, "the job in %s has not %s yet", folder->path, step);
}

psi_status psi_job_require_step(psi_job_path path, const char *step, psi_error *err) {
    bool found;
    PSI_TRY(psi_job_path_exists(&found, path, err));
    return found ? PSI_OK : too_early(path.folder, step, err);
}

psi_status psi_job_begin(psi_job *job, psi_job_stage least, psi_error *err) {
    static const char *const next[] = {"been agreed with the peer", "been made ready",
                                       "finished all its shards", "been released"};
    job->flaw = (psi_job_flaw){0};
    PSI_TRY(psi_job_look(job, err));
    /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): no stage is beyond PSI_JOB_RELEASED */
    return job->stage >= least ? PSI_OK : too_early(job->folder, next[job->stage], err);
}

static psi_status require_below(uint64_t number, uint64_t count, const char *what, psi_error *err) {
    if (number < count) return PSI_OK;
    return psi_fail(err, PSI_ERR_USAGE,
                    "there is no %s %" PRIu64 ": the job has %" PRIu64 ", numbered from 0", what,
                    number, count);
}

psi_status psi_job_begin_piece(psi_job *job, psi_job_stage least, uint64_t piece, psi_error *err) {
    PSI_TRY(psi_job_begin(job, least, err));
    return require_below(piece, job->plan.pieces, "piece", err);
}

psi_status psi_job_begin_shard(psi_job *job, psi_job_stage least, uint64_t shard, psi_error *err) {
    PSI_TRY(psi_job_begin(job, least, err));
    return require_below(shard, job->agreement.shards, "shard", err);
}

psi_status psi_job_describe(psi_job *job, psi_job_status *out, psi_error *err) {
    const psi_job_agreement *a = &job->agreement;
    PSI_TRY(psi_job_look(job, err));
    *out = (psi_job_status){
        .role = job->plan.origin.role, .stage = job->stage, .pieces = job->plan.pieces};
    if (job->stage < PSI_JOB_AGREED) return PSI_OK;
    memcpy(out->bounds, a->bounds, sizeof a->bounds);
    memcpy(out->capacities, a->capacities, sizeof a->capacities);
    out->shards = a->shards;
    out->disk_bytes = disk_bytes(&job->plan, a);
    out->outputs = a->outputs;
    if (job->stage >= PSI_JOB_READY) {
        out->distinct = job->summary.distinct;
        out->skipped = job->summary.skipped;
        out->missing = job->summary.missing;
    }
    return psi_hash(out->secret, sizeof out->secret, "psilab/job/secret/v1", a->id, sizeof a->id,
                    err);
}

psi_status psi_job_steps_done(psi_job *job, uint8_t *done, psi_job_step step, psi_error *err) {
    static const char *const last_files[] = {"entries", "items", "result"};
    if ((size_t)step >= PSI_COUNT(last_files))
        return psi_fail(err, PSI_ERR_USAGE, "a job has no step %d", (int)step);
    PSI_TRY(psi_job_look(job, err));
    const size_t count = step == PSI_JOB_PARTITION ? job->plan.pieces : job->agreement.shards;
    for (size_t i = 0; i < count; i++) {
        bool found;
        PSI_TRY(psi_job_path_exists(&found, psi_job_file_of(job, last_files[step], i), err));
        done[i] = found;
    }
    return PSI_OK;
}

/* ---- The session's notes ---- */

static psi_job_path note_named(const psi_job *job, const char *name) {
    psi_job_path path = psi_job_file(job, "");
    (void)snprintf(path.name, sizeof path.name, "note-%s", name);
    return path;
}

psi_status psi_job_store_note(psi_job *job, const char *name, const void *bytes, size_t size,
                              psi_error *err) {
    return psi_job_write_file(note_named(job, name), bytes, size, PSI_REPLACE_EARLIER, err);
}

psi_status psi_job_load_note(psi_job *job, bool *found, void *out, const char *name, size_t size,
                             psi_error *err) {
    return psi_job_read_file(found, out, note_named(job, name), size, err);
}
