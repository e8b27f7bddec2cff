#include "cli/help.h"

flag_details details_of(const psi_option_info *info) {
    flag_details out;
    const char *between = info->choices[0] ? "; for " : "for ";
    (void)snprintf(out.text, sizeof out.text, "%s%s%s", info->choices,
                   info->owners[0] ? between : "", info->owners);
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

void print_help(const command *cmd) {
    psi_option_info f;
    (void)printf("Usage: psi %s", cmd->name);
    for (size_t i = 0; flag_at(&f, i); i++)
        if (is_required(cmd, i)) (void)printf(" --%s %s", f.name, f.value);
    (void)printf(" [flags]\n\n%s\nFlags:\n", cmd->details);

    bool of_protocols = false;
    for (size_t i = 0; flag_at(&f, i); i++) {
        if (!takes(cmd, i)) continue;
        if (f.owners[0] && !of_protocols)
            (void)puts("\nFlags of protocols; psi protocols gives their defaults:");
        of_protocols = f.owners[0];
        const int width = printf("  --%s %s", f.name, f.value ? f.value : "");
        (void)printf("%*s%s\n", width < 26 ? 26 - width : 1, "", f.help);
        if (details_of(&f).text[0]) (void)printf("%26s%s\n", "", details_of(&f).text);
    }
}
