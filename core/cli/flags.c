#include <stdio.h>

#include "cli/command.h"

static const flag_text flags[FLAGS] = {
    [FLAG_SERVER_SET] = {"server-set", "FILE", "the server's list or table; - is standard input"},
    [FLAG_CLIENT_SET] = {"client-set", "FILE", "the client's list or table; - is standard input"},
    [FLAG_SET] = {"set", "FILE", "this party's list or table; - is standard input"},
    [FLAG_COLUMN] = {"column", "NAME", "the key's column in a table; repeat it for several"},
    [FLAG_SERVER_COLUMN] = {"server-column", "NAME", "in place of --column, for the server's file"},
    [FLAG_CLIENT_COLUMN] = {"client-column", "NAME", "in place of --column, for the client's file"},
    [FLAG_LABEL_COLUMN] = {"label-column", "NAME",
                           "the server's column that a match returns, with he"},
    [FLAG_KIND] = {"kind", "KIND", "of the keys: text (default), email, phone, hex or bytes"},
    [FLAG_REGION] = {"region", "CODE", "the country of national phone numbers, as GB"},
    [FLAG_SKIP_INVALID] = {"skip-invalid", NULL, "count and skip rows that would be errors"},
    [FLAG_ENCODING] = {"encoding", "NAME",
                       "windows-1252 or latin-1, for a file that is not Unicode"},
    [FLAG_DELIMITER] = {"delimiter", "NAME",
                        "comma, semicolon, tab or bar (default: the header's)"},
    [FLAG_DB] = {"db", "DIR", "the folder of a server's database"},
    [FLAG_STATE] = {"state", "DIR", "where the client keeps its filter and its slots"},
    [FLAG_SERVER_SIZE] = {"server-size", "N", "how many items the server has, as 1048576 or 2^20"},
    [FLAG_CLIENT_SIZE] = {"client-size", "M", "how many items the client has"},
    [FLAG_PREPARED] = {"prepared", "N", "use stores, and prepare for N items (default: M)"},
    [FLAG_UPDATES] = {"updates", "N", "use stores, and add N of the server's items late"},
    [FLAG_SCRATCH] = {"scratch", "DIR", "where those stores lie meanwhile (default: $TMPDIR)"},
    [FLAG_LISTEN] = {"listen", "HOST:PORT",
                     "where to listen; no host is loopback, port 0 any port"},
    [FLAG_CONNECT] = {"connect", "HOST:PORT", "the server's address"},
    [FLAG_TO] = {"to", "HOST:PORT", "where to pass each connection on"},
    [FLAG_ONCE] = {"once", NULL, "stop after one client"},
    [FLAG_MAX_CLIENTS] = {"max-clients", "N",
                          "clients to serve at once (default: 8, or 256 with --db)"},
    [FLAG_MIN_CLIENT_SIZE] = {"min-client-size", "N",
                              "refuse a client that has fewer distinct items"},
    [FLAG_MAX_MEMORY] = {"max-memory", "MIB",
                         "for all clients together (default: 3/4 of the machine's)"},
    [FLAG_BUDGET] = {"budget", "N", "items that each client of a --db may ask about"},
    [FLAG_BUDGET_PERIOD] = {"budget-period", "SECONDS",
                            "after which a budget renews (default: never)"},
    [FLAG_PROTOCOL] = {"protocol", "NAME", "see psi protocols (default: the server's, or bark)"},
    [FLAG_OP] = {"op", "NAME", "intersect (default), count or union; a server may list several"},
    [FLAG_INSECURE] = {"insecure", NULL, "permit naive and weak parameters; both parties must"},
    [FLAG_BACKEND] = {"backend", "NAME", "see psi backends (default: auto)"},
    [FLAG_THREADS] = {"threads", "N", "threads that a party computes on (default: 1)"},
    [FLAG_CPUS] = {"cpus", "LIST", "run only on these cores, as 4 or 0,4-7"},
    [FLAG_LINK] = {"link", "LINK", "emulate lan, wifi, lte, wan, or RATE,RTT as 100mbit,20ms"},
    [FLAG_TIMEOUT] = {"timeout", "SECONDS", "wait for a connection or a silent peer (default: 30)"},
    [FLAG_TLS_CERT] = {"tls-cert", "FILE", "this party's certificate and its chain, as PEM"},
    [FLAG_TLS_KEY] = {"tls-key", "FILE", "that certificate's private key, as PEM"},
    [FLAG_TLS_CA] = {"tls-ca", "FILE", "require a peer that this authority has signed"},
    [FLAG_TLS_NAME] = {"tls-name", "NAME",
                       "the name in the server's certificate (default: its HOST)"},
    [FLAG_TLS_CLIENTS] = {"tls-clients", "WORD",
                          "a client's certificate is required (default) or optional"},
    [FLAG_OUT] = {"out", "FILE", "write the result here, not to standard output"},
    [FLAG_PEER_TEXT] = {"peer-text", "FORM",
                        "write the server's text as safe (default), raw or hex"},
    [FLAG_STATS] = {"stats", "FILE", "write the run's record here, as JSON"},
    [FLAG_PROFILE] = {"profile", NULL, "add each phase's time by kernel to the record"},
    [FLAG_JSON] = {"json", NULL, "print JSON"},
};

static const uint64_t library_options = FLAG(PROTOCOL) | FLAG(OP) | FLAG(INSECURE) | FLAG(BACKEND) |
                                        FLAG(THREADS) | FLAG(LINK) | FLAG(TIMEOUT) | TLS_FLAGS |
                                        FLAG(TLS_NAME) | FLAG(TLS_CLIENTS) | FLAG(BUDGET) |
                                        FLAG(BUDGET_PERIOD) | FLAG(PROFILE) | FLAG(KIND) |
                                        FLAG(REGION) | FLAG(SKIP_INVALID) | FLAG(MIN_CLIENT_SIZE);

const char *flag_name(flag f) { return flags[f].name; }

flag_text flag_text_of(flag f) { return flags[f]; }

psi_status parse_size(uint64_t *out, const arguments *args, flag f, psi_error *err) {
    double size;
    PSI_TRY(psi_parse_number(&size, flag_name(f), args->values[f],
                             (psi_range){0, PSI_MAX_ITEMS, true}, err));
    *out = (uint64_t)size;
    return PSI_OK;
}

flag find_flag(const char *name) {
    flag f = 0;
    while (f < FLAGS && strcmp(flags[f].name, name) != 0) f++;
    return f;
}

static bool names_a_column(flag f) { return f >= FLAG_COLUMN && f <= FLAG_CLIENT_COLUMN; }

static psi_status add_column(arguments *args, flag f, const char *name, psi_error *err) {
    psi_columns *columns = &args->columns[f - FLAG_COLUMN];
    if (columns->count == PSI_MAX_KEY_COLUMNS)
        return psi_fail(err, PSI_ERR_USAGE, "a key has at most %d columns", PSI_MAX_KEY_COLUMNS);
    for (size_t i = 0; i < columns->count; i++)
        if (strcmp(columns->names[i], name) == 0)
            return psi_fail(err, PSI_ERR_USAGE, "--%s %s is given twice", flag_name(f), name);
    columns->names[columns->count++] = name;
    return PSI_OK;
}

static bool is_given(const arguments *args, flag f, const char *name) {
    return f < FLAGS ? args->values[f] != NULL
                     : psi_setting_named(args->cfg->settings, name) != NULL;
}

/* Takes one flag and its value, as --name=value or as two words. */
static psi_status parse_flag(arguments *args, const command *cmd, char ***cursor, psi_error *err) {
    const char *word = *(*cursor)++;
    if (strncmp(word, "--", 2) != 0)
        return psi_fail(err, PSI_ERR_USAGE, "unexpected argument '%s'; see psi %s --help", word,
                        cmd->name);
    char name[64];
    const char *value = strchr(word, '=');
    (void)snprintf(name, sizeof name, "%.*s", (int)strcspn(word + 2, "="), word + 2);

    const flag f = find_flag(name);
    if (f == FLAGS && !psi_any_option_named(name))
        return psi_fail(err, PSI_ERR_USAGE, "unknown flag --%s; see psi %s --help", name,
                        cmd->name);
    if (!takes(cmd, f < FLAGS ? f : FLAG_PROTOCOL))
        return psi_fail(err, PSI_ERR_USAGE, "--%s does not apply to psi %s", name, cmd->name);
    if (is_given(args, f, name) && !names_a_column(f))
        return psi_fail(err, PSI_ERR_USAGE, "--%s is given twice", name);

    if (f < FLAGS && !flags[f].value) {
        args->values[f] = "";
        if (value) return psi_fail(err, PSI_ERR_USAGE, "--%s takes no value", name);
        return library_options >> f & 1 ? psi_config_set(args->cfg, name, "yes", err) : PSI_OK;
    }
    if (value)
        value++;
    else if (**cursor && strncmp(**cursor, "--", 2) != 0)
        value = *(*cursor)++;
    if (!value || !*value) return psi_fail(err, PSI_ERR_USAGE, "--%s needs a value", name);
    if (f < FLAGS) args->values[f] = value;
    if (names_a_column(f)) return add_column(args, f, value, err);
    return f == FLAGS || (library_options >> f & 1) ? psi_config_set(args->cfg, name, value, err)
                                                    : PSI_OK;
}

psi_status parse_flags(arguments *args, const command *cmd, char **words, psi_error *err) {
    for (char **word = words; *word; word++)
        args->help |= strcmp(*word, "--help") == 0 || strcmp(*word, "-h") == 0;
    if (args->help) return PSI_OK;

    while (*words) PSI_TRY(parse_flag(args, cmd, &words, err));
    for (flag f = 0; f < FLAGS; f++)
        if ((cmd->required >> f & 1) && !args->values[f])
            return psi_fail(err, PSI_ERR_USAGE, "psi %s needs --%s %s", cmd->name, flags[f].name,
                            flags[f].value);

    if (args->values[FLAG_LISTEN] && args->values[FLAG_CONNECT])
        return psi_fail(err, PSI_ERR_USAGE, "give --listen or --connect, not both");

    if (!args->values[FLAG_LISTEN]) PSI_TRY(psi_config_check_client(args->cfg, err));

    if (psi_tls_wanted(&args->cfg->tls)) {
        PSI_SCRATCH(scratch);
        psi_tls *unused;
        PSI_TRY(psi_tls_new(&unused, &scratch, &args->cfg->tls, args->values[FLAG_LISTEN], err));
    }

    /* Where a server or a database chooses the protocol, this check comes later. */
    if (!args->cfg->protocol && (args->values[FLAG_CONNECT] || args->values[FLAG_DB]))
        return PSI_OK;
    return psi_config_check(args->cfg, psi_config_protocol(args->cfg), err);
}
