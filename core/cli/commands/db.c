/* psi db: building, changing and describing a database. */
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/io/display.h"
#include "cli/io/input.h"
#include "protocols/oprf_filter/oprf_filter.h"
#include "session/database.h"

static psi_status pour_file(const void *file, psi_sink into, psi_error *err) {
    return psi_file_digest(*(psi_file *const *)file, into, err);
}

static psi_status build_from(psi_file *file, psi_work *work, const arguments *args,
                             psi_error *err) {
    PSI_SCRATCH(arena);
    const char *folder = args->values[FLAG_DB];
    const psi_protocol *protocol = psi_db_protocol(args->cfg);
    psi_set *set;
    PSI_TRY(psi_config_check_labels(args->cfg, protocol, file->columns.labeled, err));
    if (!protocol->keeper)
        return psi_db_build_from(folder, work, (psi_digests){pour_file, &file}, psi_file_form(file),
                                 args->cfg, err);
    PSI_TRY(read_set(&set, file, &arena, err));
    return psi_db_build_of(folder, work, set, args->cfg, err);
}

static psi_status build(const arguments *args, psi_error *err) {
    psi_file file;
    psi_work work;
    PSI_TRY(describe_file(&file, args, FLAG_SET, err));
    /* A mistyped name should leave no half-made database. */
    if (strcmp(file.path, "-") != 0 && access(file.path, R_OK) != 0)
        return psi_fail(err, PSI_ERR_INPUT, "cannot open %s: %s", file.path, strerror(errno));
    show_progress(args->cfg);
    PSI_TRY(build_from(&file, &work, args, err));
    hide_progress();
    (void)fprintf(stderr, "built a database of %" PRIu64 " distinct items\n", work.items);
    show_steps(stderr, work.steps);
    show_tally(file.path, &file.tally, work.items);
    return PSI_OK;
}

static psi_status change(const arguments *args, bool adding, psi_error *err) {
    PSI_SCRATCH(arena);
    psi_db *db;
    psi_set *set;
    psi_config stored;
    psi_file file;
    uint64_t changed;
    PSI_TRY(open_database(&db, &arena, args->values[FLAG_DB], err));
    PSI_TRY(psi_db_config(&stored, db, args->cfg, err));
    PSI_TRY(describe_file(&file, args, FLAG_SET, err));
    file.rules = stored.keys;
    PSI_TRY(psi_db_require_form(db, psi_file_form(&file), err));
    PSI_TRY(read_set(&set, &file, &arena, err));
    show_progress(args->cfg);
    PSI_TRY((adding ? psi_db_add : psi_db_remove)(db, &changed, set, args->cfg, err));
    hide_progress();
    (void)fprintf(stderr, "%s %" PRIu64 " distinct items; %" PRIu64 " were %s already\n",
                  adding ? "added" : "removed", changed, psi_set_size(set) - changed,
                  adding ? "there" : "absent");
    show_tally(file.path, &file.tally, set->size);
    return PSI_OK;
}

static psi_status add(const arguments *args, psi_error *err) { return change(args, true, err); }
static psi_status take(const arguments *args, psi_error *err) { return change(args, false, err); }

static psi_status rotate(const arguments *args, psi_error *err) {
    PSI_SCRATCH(arena);
    psi_db *db;
    PSI_TRY(open_database(&db, &arena, args->values[FLAG_DB], err));
    show_progress(args->cfg);
    PSI_TRY(psi_db_rotate(db, args->cfg, err));
    hide_progress();
    (void)fputs("the database has a new key; what clients stored for the old one is void\n",
                stderr);
    return PSI_OK;
}

/* One fact about a database, as a line of text or a member of an object. */
static void tell(psi_json *json, const char *name, const char *word, double number) {
    if (!json)
        (void)printf("%-14s %s\n", name, word ? word : psi_format_number(number).text);
    else if (word)
        psi_json_text(json, name, word);
    else
        psi_json_number(json, name, number);
}

static void tell_of_filter(psi_json *json, const psi_encoder *e, const psi_db_header *h) {
    const psi_publication p = psi_publication_of(e, h->size, psi_stored_capacity(h->size));
    tell(json, "updates_from", NULL, (double)h->log_start);
    tell(json, "filter_bytes", NULL, (double)psi_filter_size(&p.filter));
    tell(json, "download_bytes", NULL, (double)p.size);
}

static void tell_all(psi_json *json, const psi_config *cfg, const psi_db_header *h,
                     const psi_measures *keepers) {
    double options[PSI_MAX_OPTIONS];
    tell(json, "protocol", cfg->protocol->name, 0);
    tell(json, "kind", h->parameters.item_kind, 0);
    tell(json, "items", NULL, (double)h->size);
    for (size_t i = 0; i < psi_option_count(cfg->protocol); i++) {
        const psi_option *option = &cfg->protocol->options[i];
        options[i] = cfg->settings[i].value;
        tell(json, option->name, option->choices ? psi_option_show(option, options[i]).text : NULL,
             options[i]);
    }

    char key_id[17];
    (void)snprintf(key_id, sizeof key_id, "%016" PRIx64, h->version.key_id.hi);
    tell(json, "key_id", key_id, 0);
    tell(json, "version", NULL, (double)h->version.number);
    for (size_t i = 0; i < keepers->parameter_count; i++)
        tell(json, keepers->parameters[i].name, NULL, keepers->parameters[i].value);
    if (!cfg->protocol->keeper) {
        const psi_encoder e = psi_flow_encoder(cfg->protocol, options, NULL);
        tell_of_filter(json, &e, h);
    }
    tell(json, "bulk_bytes", NULL, (double)psi_db_size(h));
    tell(json, "format", NULL, PSI_DB_FORMAT);
}

static psi_status describe(const arguments *args, psi_error *err) {
    PSI_SCRATCH(arena);
    psi_json *json = args->values[FLAG_JSON] ? &(psi_json){.file = stdout} : NULL;
    psi_db *db;
    psi_config cfg;
    psi_db_header header;
    psi_measures keepers = {0};
    PSI_TRY(open_database(&db, &arena, args->values[FLAG_DB], err));
    PSI_TRY(psi_db_config(&cfg, db, args->cfg, err));
    PSI_TRY(psi_db_check(db, &header, true, err));
    if (cfg.protocol->keeper) PSI_TRY(cfg.protocol->keeper->describe(db, &keepers, err));
    if (json) psi_json_open(json, NULL, '{');
    tell_all(json, &cfg, &header, &keepers);
    if (json) (void)puts("}");
    return PSI_OK;
}

const command db_build_command = {
    .name = "db build",
    .summary = "encode a set once, for psi serve --db",
    .details =
        "Makes a key, encrypts the items and builds their filter, in a folder that only its owner\n"
        "can read. The default protocol here is oprf. Except with he, the file need not fit in\n"
        "memory.\n\n"
        "  psi db build --db users --set users.txt --protocol gc\n",
    .required = FLAG(DB) | FLAG(SET),
    .optional = FILE_FLAGS | FLAG(LABEL_COLUMN) | FLAG(PROTOCOL) | WORK_FLAGS,
    .run = build,
};

const command db_add_command = {
    .name = "db add",
    .summary = "add items to a database, even while it is served",
    .details =
        "Items that are there already are left alone, or get their new label. Once this has\n"
        "succeeded, the change is on the disk, and every client that connects sees it.\n",
    .required = FLAG(DB) | FLAG(SET),
    .optional = FILE_FLAGS | FLAG(LABEL_COLUMN) | WORK_FLAGS,
    .run = add,
};

const command db_remove_command = {
    .name = "db remove",
    .summary = "remove items from a database, likewise",
    .details = "Items that are not there are ignored. Once this has succeeded, the change is on\n"
               "the disk, and every client that connects sees it.\n",
    .required = FLAG(DB) | FLAG(SET),
    .optional = FILE_FLAGS | WORK_FLAGS,
    .run = take,
};

const command db_rotate_command = {
    .name = "db rotate",
    .summary = "encode a database under a new key",
    .details = "Takes as long as a build, and works while the database is served. Clients follow\n"
               "by themselves. Do this after restoring a database from a copy.\n",
    .required = FLAG(DB),
    .optional = WORK_FLAGS,
    .run = rotate,
};

const command db_info_command = {
    .name = "db info",
    .summary = "check a database, and describe it",
    .details = "Reads all of it, and fails if any part is damaged.\n",
    .required = FLAG(DB),
    .optional = FLAG(JSON),
    .run = describe,
};
