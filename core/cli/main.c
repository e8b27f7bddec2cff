/* psi: one party of a private set intersection, or both. */
#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/cpus.h"
#include "cli/display.h"
#include "cli/output.h"

static const command *const commands[] = {&local_command,     &serve_command,   &query_command,
                                          &bench_command,     &kernels_command, &backends_command,
                                          &protocols_command, &links_command,   &probe_command};

static void print_overview(FILE *file) {
    (void)fputs("Usage: psi COMMAND [flags]\n\n"
                "Two parties find what their sets share. The client learns which of its items the\n"
                "server has, and each learns the size of the other's set, but nothing else.\n\n"
                "Commands:\n",
                file);
    for (size_t i = 0; i < PSI_COUNT(commands); i++)
        (void)fprintf(file, "  %-11s %s\n", commands[i]->name, commands[i]->summary);
    (void)fputs(
        "\npsi COMMAND --help lists a command's flags, and psi --version gives the version.\n"
        "Exit status: 0 done, also with no match; 1 the run failed; 2 bad usage or input.\n",
        file);
}

static void release_config(void *cfg) { psi_config_free(cfg); }

static psi_status run_command(const command *cmd, char **words, psi_error *err) {
    PSI_SCRATCH(arena);
    arguments args = {0};
    PSI_TRY(psi_config_new(&args.cfg, err));
    PSI_TRY(psi_defer(&arena, release_config, args.cfg, err));
    PSI_TRY(parse_flags(&args, cmd, words, err));
    if (args.help) {
        print_help(cmd);
        return PSI_OK;
    }
    if (args.values[FLAG_CPUS]) PSI_TRY(pin_to_cpus(args.values[FLAG_CPUS], err));
    return cmd->run(&args, err);
}

static psi_status dispatch(char **words, psi_error *err) {
    const char *name = words[0];
    for (size_t i = 0; i < PSI_COUNT(commands); i++)
        if (strcmp(name, commands[i]->name) == 0) return run_command(commands[i], words + 1, err);

    if (strcmp(name, "--version") == 0)
        (void)puts("psi " PSI_VERSION);
    else if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0)
        print_overview(stdout);
    else
        return psi_fail(err, PSI_ERR_USAGE, "unknown command '%s'; see psi --help", name);
    return PSI_OK;
}

/* Were a standard descriptor closed, the peer's socket would take its number, and our output. Each
 * is filled with one that is open the wrong way, so that using it still fails. */
static bool fill_standard_descriptors(void) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 &&
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) != fd)
            return false;
    return true;
}

int main(int argc, char **argv) {
    if (!fill_standard_descriptors()) return 1;
    if (argc < 2) {
        print_overview(stderr);
        return 2;
    }
    (void)signal(SIGXFSZ, SIG_IGN); /* a limit on file size is then an error like a full disk */
    psi_error err;
    psi_status status = dispatch(argv + 1, &err);
    if (status == PSI_OK) status = flush_standard_output(&err);
    if (status == PSI_OK) return 0;
    show_error(&err);
    return status == PSI_ERR_USAGE || status == PSI_ERR_INPUT ? 2 : 1;
}
