/* psi manual: the man page. */
#include "cli/help.h"

/* As roff. A line that starts with spaces is an example, which roff leaves unfilled. */
static void put(const char *text) {
    for (const char *at = text; *at; at++) {
        if ((*at == '.' || *at == '\'') && (at == text || at[-1] == '\n')) (void)printf("\\&");
        if (*at == '-' || *at == '\\') (void)putchar('\\');
        (void)putchar(*at);
    }
}

static void put_flag(flag_text f) {
    (void)printf(".TP\n\\fB\\-\\-");
    put(f.name);
    (void)printf("\\fR \\fI%s\\fR\n", f.value ? f.value : "");
    put(f.help);
    (void)puts("");
}

static void put_command(const command *cmd) {
    (void)printf(".SS psi %s\n", cmd->name);
    put(cmd->details);
    if (cmd->required | cmd->optional) (void)puts(".PP\nFlags, with the required ones in bold:");
    for (flag f = 0; f < FLAGS; f++) {
        if (!takes(cmd, f)) continue;
        (void)printf("\\%%\\f%c\\-\\-", cmd->required >> f & 1 ? 'B' : 'R');
        put(flag_name(f));
        (void)puts("\\fR");
    }
}

static void put_protocols(void) {
    (void)puts(".SH PROTOCOLS");
    for (size_t i = 0; psi_protocol_at(i); i++) {
        (void)printf(".TP\n.B %s\n", psi_protocol_at(i)->name);
        put(psi_protocol_at(i)->summary);
        (void)puts("");
    }
    (void)puts(".PP\nA command that takes \\-\\-protocol takes the protocol's own flags too.");
    for (size_t i = 0; option_at(i); i++) {
        const option_text text = option_text_of(option_at(i));
        put_flag((flag_text){option_at(i)->name, text.value, option_at(i)->help});
        (void)puts(".br");
        put(text.uses);
        (void)puts("");
    }
}

static psi_status run(const arguments *args, psi_error *err) {
    (void)args, (void)err;
    (void)puts(".TH PSI 1 \"\" \"psilab " PSI_VERSION "\"\n.nh\n.ad l\n"
               ".SH NAME\npsi \\- private set intersection\n"
               ".SH SYNOPSIS\n.B psi\n.I command\n.RI [ flags ]\n"
               ".SH DESCRIPTION\n" ABOUT_PSI ".SH COMMANDS");
    for (size_t i = 0; commands[i]; i++) put_command(commands[i]);
    (void)puts(".SH OPTIONS");
    for (flag f = 0; f < FLAGS; f++) put_flag(flag_text_of(f));
    put_protocols();
    (void)printf(".SH EXIT STATUS\n" ABOUT_EXIT_STATUS);
    return PSI_OK;
}

const command manual_command = {
    .name = "manual",
    .summary = "print the man page",
    .details = "Prints the man page as roff.\n\n  psi manual | man -l -\n",
    .run = run,
};
