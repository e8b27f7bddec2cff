/* The commands of psi, and the flags that they take. */
#ifndef PSI_CLI_COMMAND_H
#define PSI_CLI_COMMAND_H

#include "cli/files/header.h"
#include "session/config.h"

typedef enum flag {
    FLAG_SERVER_SET,
    FLAG_CLIENT_SET,
    FLAG_SET,
    FLAG_COLUMN, /* this and the next two may be repeated */
    FLAG_SERVER_COLUMN,
    FLAG_CLIENT_COLUMN,
    FLAG_LABEL_COLUMN,
    FLAG_KIND,
    FLAG_REGION,
    FLAG_SKIP_INVALID,
    FLAG_ENCODING,
    FLAG_DELIMITER,
    FLAG_DB,
    FLAG_STATE,
    FLAG_SERVER_SIZE,
    FLAG_CLIENT_SIZE,
    FLAG_PREPARED,
    FLAG_UPDATES,
    FLAG_SCRATCH,
    FLAG_LISTEN,
    FLAG_CONNECT,
    FLAG_TO,
    FLAG_ONCE,
    FLAG_MAX_CLIENTS,
    FLAG_MIN_CLIENT_SIZE,
    FLAG_MAX_MEMORY,
    FLAG_BUDGET,
    FLAG_BUDGET_PERIOD,
    FLAG_PROTOCOL, /* a command that takes this also takes each protocol's own options */
    FLAG_OP,
    FLAG_INSECURE,
    FLAG_BACKEND,
    FLAG_THREADS,
    FLAG_CPUS,
    FLAG_LINK,
    FLAG_TIMEOUT,
    FLAG_TLS_CERT,
    FLAG_TLS_KEY,
    FLAG_TLS_CA,
    FLAG_TLS_NAME,
    FLAG_TLS_CLIENTS,
    FLAG_OUT,
    FLAG_PEER_TEXT,
    FLAG_STATS,
    FLAG_PROFILE,
    FLAG_JSON,
    FLAGS
} flag;
#define FLAG(name) (UINT64_C(1) << FLAG_##name)
#define WORK_FLAGS (FLAG(BACKEND) | FLAG(THREADS) | FLAG(CPUS))
#define PARTY_FLAGS                                                                                \
    (FLAG(PROTOCOL) | FLAG(OP) | FLAG(INSECURE) | WORK_FLAGS | FLAG(LINK) | FLAG(TIMEOUT) |        \
     FLAG(STATS) | FLAG(PROFILE))
#define FILE_FLAGS                                                                                 \
    (FLAG(COLUMN) | FLAG(KIND) | FLAG(REGION) | FLAG(SKIP_INVALID) | FLAG(ENCODING) |              \
     FLAG(DELIMITER))
#define TLS_FLAGS (FLAG(TLS_CERT) | FLAG(TLS_KEY) | FLAG(TLS_CA))

typedef struct flag_text {
    const char *name, *value, *help; /* a switch has no value */
} flag_text;

typedef struct arguments {
    const char *values[FLAGS]; /* NULL if not given */
    psi_config *cfg;           /* holds those flags that are the library's options */
    psi_columns columns[3];    /* of the flags from FLAG_COLUMN on */
    bool help;
} arguments;

typedef struct command {
    const char *name, *summary; /* a name may be two words */
    const char *details;        /* a paragraph and an example, for --help */
    uint64_t required, optional;
    psi_status (*run)(const arguments *args, psi_error *err);
} command;

static inline bool takes(const command *cmd, flag f) {
    return (cmd->required | cmd->optional) >> f & 1;
}

extern const command *const commands[]; /* up to a NULL */
extern const command local_command, serve_command, query_command, prepare_command, db_build_command,
    db_add_command, db_remove_command, db_rotate_command, db_info_command, bench_command,
    kernels_command, backends_command, protocols_command, links_command, probe_command,
    relay_command, manual_command;

/* Reads the words after the command's name into args, whose cfg the caller has made. */
PSI_MUST_USE psi_status parse_flags(arguments *args, const command *cmd, char **words,
                                    psi_error *err);
/* Gives the words after the command's name, or NULL if they do not open with it. */
char **after_name(const command *cmd, char **words);
/* FLAGS if there is none. */
flag find_flag(const char *name);
const char *flag_name(flag f);
flag_text flag_text_of(flag f);
/* Reads the value of a flag that counts items. */
PSI_MUST_USE psi_status parse_size(uint64_t *out, const arguments *args, flag f, psi_error *err);

#endif
