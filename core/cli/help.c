#include "cli/help.h"

const psi_option *option_at(size_t i) {
    for (size_t p = 0; psi_protocol_at(p); p++) {
        const psi_protocol *protocol = psi_protocol_at(p);
        for (const psi_option *o = protocol->options;
             o < protocol->options + psi_option_count(protocol); o++)
            if (o == psi_any_option_named(o->name) && i-- == 0) return o;
    }
    return NULL;
}

option_text option_text_of(const psi_option *option) {
    option_text out = {option->choices ? "WORD" : option->range.whole ? "N" : "X", ""};
    const char *between = "for ";
    if (option->choices)
        (void)snprintf(out.uses, sizeof out.uses, "%s; ", psi_option_choices(option, ", ").text);
    for (size_t i = 0; psi_protocol_at(i); i++) {
        const size_t size = strlen(out.uses);
        if (!psi_option_named(psi_protocol_at(i), option->name)) continue;
        (void)snprintf(out.uses + size, sizeof out.uses - size, "%s%s", between,
                       psi_protocol_at(i)->name);
        between = ", ";
    }
    return out;
}

void print_overview(FILE *file) {
    (void)fputs("Usage: psi COMMAND [flags]\n\n" ABOUT_PSI "\nCommands:\n", file);
    for (size_t i = 0; commands[i]; i++)
        (void)fprintf(file, "  %-11s %s\n", commands[i]->name, commands[i]->summary);
    (void)fputs(
        "\npsi COMMAND --help lists a command's flags, and psi --version gives the version.\n"
        "Exit status: " ABOUT_EXIT_STATUS,
        file);
}

static void print_flag(flag_text f) {
    const int width = printf("  --%s %s", f.name, f.value ? f.value : "");
    (void)printf("%*s%s\n", width < 26 ? 26 - width : 1, "", f.help);
}

void print_help(const command *cmd) {
    (void)printf("Usage: psi %s", cmd->name);
    for (flag f = 0; f < FLAGS; f++)
        if (cmd->required >> f & 1) (void)printf(" --%s %s", flag_name(f), flag_text_of(f).value);
    (void)printf(" [flags]\n\n%s\nFlags:\n", cmd->details);
    for (flag f = 0; f < FLAGS; f++)
        if (takes(cmd, f)) print_flag(flag_text_of(f));
    if (!takes(cmd, FLAG_PROTOCOL)) return;

    (void)puts("\nFlags of protocols; psi protocols gives their defaults:");
    for (size_t i = 0; option_at(i); i++) {
        const option_text text = option_text_of(option_at(i));
        print_flag((flag_text){option_at(i)->name, text.value, option_at(i)->help});
        (void)printf("%26s%s\n", "", text.uses);
    }
}
