#include <stdio.h>

#include "cli/command.h"

static const flag_text flags[FLAGS] = {
    [FLAG_SERVER_SET] = {"server-set", "FILE",
                         "the server's items, one a line; - is standard input"},
    [FLAG_CLIENT_SET] = {"client-set", "FILE",
                         "the client's items, one a line; - is standard input"},
    [FLAG_SET] = {"set", "FILE", "this party's items, one a line; - is standard input"},
    [FLAG_DB] = {"db", "DIR", "the folder of a server's database"},
    [FLAG_STATE] = {"state", "DIR", "where the client keeps a database's filter and its slots"},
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
    [FLAG_MAX_MEMORY] = {"max-memory", "MIB",
                         "for all clients together (default: 3/4 of the machine's)"},
    [FLAG_BUDGET] = {"budget", "N", "items that each client of a --db may ask about"},
    [FLAG_BUDGET_PERIOD] = {"budget-period", "SECONDS",
                            "after which a budget renews (default: never)"},
    [FLAG_PROTOCOL] = {"protocol", "NAME", "see psi protocols (default: the server's, or bark)"},
    [FLAG_OP] = {"op", "NAME", "what the client learns (default: intersect)"},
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
    [FLAG_STATS] = {"stats", "FILE", "write the run's record here, as JSON"},
    [FLAG_PROFILE] = {"profile", NULL, "add each phase's time by kernel to the record"},
    [FLAG_JSON] = {"json", NULL, "print JSON"},
};

static const uint64_t library_options = FLAG(PROTOCOL) | FLAG(OP) | FLAG(INSECURE) | FLAG(BACKEND) |
                                        FLAG(THREADS) | FLAG(LINK) | FLAG(TIMEOUT) | TLS_FLAGS |
                                        FLAG(TLS_NAME) | FLAG(TLS_CLIENTS) | FLAG(BUDGET) |
                                        FLAG(BUDGET_PERIOD) | FLAG(PROFILE);

const char *flag_name(flag f) { return flags[f].name; }

flag_text flag_text_of(flag f) { return flags[f]; }

psi_status parse_size(uint64_t *out, const arguments *args, flag f, psi_error *err) {
    double size;
    PSI_TRY(psi_parse_number(&size, flag_name(f), args->values[f],
                             (psi_range){0, PSI_MAX_ITEMS, true}, err));
    *out = (uint64_t)size;
    return PSI_OK;
}

static bool takes(const command *cmd, flag f) { return (cmd->required | cmd->optional) >> f & 1; }

static flag find_flag(const char *name) {
    flag f = 0;
    while (f < FLAGS && strcmp(flags[f].name, name) != 0) f++;
    return f;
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
    if (f < FLAGS ? args->values[f] != NULL : psi_setting_named(args->cfg->settings, name) != NULL)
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

static void print_flag(const char *name, const char *value) {
    const int width = printf("  --%s %s", name, value ? value : "");
    (void)printf("%*s", width < 26 ? 26 - width : 1, "");
}

static void print_option(const psi_option *option) {
    print_flag(option->name, option->choices ? "WORD" : option->range.whole ? "N" : "X");
    (void)printf("%s\n%26s", option->help, "");
    if (option->choices) (void)printf("%s; ", psi_option_choices(option, " or ").text);
    const char *between = "for ";
    for (size_t i = 0; psi_protocol_at(i); i++) {
        if (!psi_option_named(psi_protocol_at(i), option->name)) continue;
        (void)printf("%s%s", between, psi_protocol_at(i)->name);
        between = ", ";
    }
    (void)puts("");
}

static void print_options(void) {
    (void)puts("\nFlags of protocols; psi protocols gives their defaults:");
    for (size_t p = 0; psi_protocol_at(p); p++)
        for (const psi_option *option = psi_protocol_at(p)->options;
             option < psi_protocol_at(p)->options + psi_option_count(psi_protocol_at(p)); option++)
            if (option == psi_any_option_named(option->name)) print_option(option);
}

void print_help(const command *cmd) {
    (void)printf("Usage: psi %s", cmd->name);
    for (flag f = 0; f < FLAGS; f++)
        if ((cmd->required >> f & 1) && flags[f].value)
            (void)printf(" --%s %s", flags[f].name, flags[f].value);
    (void)printf(" [flags]\n\n%s\nFlags:\n", cmd->details);
    for (flag f = 0; f < FLAGS; f++) {
        if (!takes(cmd, f)) continue;
        print_flag(flags[f].name, flags[f].value);
        (void)printf("%s\n", flags[f].help);
    }
    if (takes(cmd, FLAG_PROTOCOL)) print_options();
}
