/* psi --complete WORDS, which the scripts in completions/ call. */
#include "accel/registry.h"
#include "cli/help.h"
#include "cli/io/peer_text.h"

static void print_all(const char *const *words) {
    while (*words) (void)puts(*words++);
}
#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

static void print_values(flag f) {
    switch (f) {
    case FLAG_KIND: print_all(psi_kind_names); break;
    case FLAG_ENCODING: print_all(WORDS("utf-8", "windows-1252", "latin-1")); break;
    case FLAG_DELIMITER: print_all(WORDS("comma", "semicolon", "tab", "bar")); break;
    case FLAG_LINK: print_all(WORDS("loopback", "lan", "wifi", "lte", "wan")); break;
    case FLAG_TLS_CLIENTS: print_all(WORDS("required", "optional")); break;
    case FLAG_PEER_TEXT: print_all(peer_text_forms); break;
    case FLAG_OP: print_all(psi_op_names); break;
    case FLAG_PROTOCOL:
        for (size_t i = 0; psi_protocol_at(i); i++) (void)puts(psi_protocol_at(i)->name);
        break;
    case FLAG_BACKEND:
        (void)puts("auto");
        for (size_t i = 0; psi_backend_name(i); i++) (void)puts(psi_backend_name(i));
        break;
    default: break;
    }
}

static void complete_flags(const command *cmd, char **words) {
    const char *last = "";
    for (; *words; words++) last = strncmp(*words, "--", 2) == 0 ? *words + 2 : "";
    const flag awaited = find_flag(last);
    const psi_option *option = psi_any_option_named(last);
    if (awaited < FLAGS && flag_text_of(awaited).value) {
        print_values(awaited);
    } else if (option) {
        if (option->choices) print_all(option->choices);
    } else {
        for (flag f = 0; f < FLAGS; f++)
            if (takes(cmd, f)) (void)printf("--%s\n", flag_name(f));
        for (size_t i = 0; takes(cmd, FLAG_PROTOCOL) && option_at(i); i++)
            (void)printf("--%s\n", option_at(i)->name);
        (void)puts("--help");
    }
}

void print_completions(char **words) {
    const bool after_db = words[0] && strcmp(words[0], "db") == 0 && !words[1];
    if (!words[0]) (void)puts("db");
    for (size_t i = 0; commands[i]; i++) {
        const char *second = strchr(commands[i]->name, ' ');
        if (second ? after_db : !words[0]) (void)puts(second ? second + 1 : commands[i]->name);
        if (words[0] && after_name(commands[i], words))
            complete_flags(commands[i], after_name(commands[i], words));
    }
}
