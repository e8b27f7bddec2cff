/* psi backends and psi protocols. */
#include "base/json.h"
#include "cli/command.h"
#include "session/operations.h"

static void write_backend(psi_json *json, const char *name, const psi_backend *be, bool is_auto,
                          const char *reason) {
    psi_json_open(json, NULL, '{');
    psi_json_text(json, "name", name);
    psi_json_bool(json, "available", !reason);
    psi_json_bool(json, "auto", is_auto);
    psi_json_text(json, "variant", reason ? NULL : be->variant);
    psi_json_text(json, "ring", reason ? NULL : be->ntt->name);
    psi_json_text(json, "reason", reason);
    psi_json_open(json, "borrowed", '{');
    if (!reason && be->lender) {
        psi_json_text(json, "transpose", be->lender);
        psi_json_text(json, "row_hash", be->lender);
        psi_json_text(json, "ring", be->lender);
    }
    if (!reason && psi_kernel_lender(be, PSI_KERNEL_power))
        psi_json_text(json, "arithmetic", psi_kernel_lender(be, PSI_KERNEL_power));
    psi_json_close(json, '}');
    psi_json_close(json, '}');
}

static void print_backend(const char *name, const psi_backend *be, bool is_auto,
                          const char *reason) {
    (void)printf("%-9s %s", name, reason ? "no    " : "yes   ");
    (void)fputs(reason ? reason : be->variant, stdout);
    if (!reason && be->lender)
        (void)printf("; borrows transpose, row hash and ring from %s", be->lender);
    if (!reason && psi_kernel_lender(be, PSI_KERNEL_power))
        (void)printf("; borrows arithmetic from %s", psi_kernel_lender(be, PSI_KERNEL_power));
    (void)puts(is_auto ? "; the choice of auto" : "");
}

static psi_status list_backends(const arguments *args, psi_error *err) {
    psi_json json = {.file = stdout};
    if (args->values[FLAG_JSON])
        psi_json_open(&json, NULL, '[');
    else
        (void)puts("back end  runs  notes");
    for (size_t i = 0; psi_backend_name(i); i++) {
        const char *name = psi_backend_name(i);
        const bool is_auto = strcmp(name, args->cfg->backend.name) == 0;
        psi_backend be;
        const char *reason = psi_backend_open(&be, name, err) == PSI_OK ? NULL : err->message;
        if (args->values[FLAG_JSON])
            write_backend(&json, name, &be, is_auto, reason);
        else
            print_backend(name, &be, is_auto, reason);
    }
    if (args->values[FLAG_JSON]) (void)puts("]");
    return PSI_OK;
}

static void write_option(psi_json *json, const psi_option *option) {
    psi_json_open(json, NULL, '{');
    psi_json_text(json, "name", option->name);
    psi_json_text(json, "help", option->help);
    if (option->choices) {
        psi_json_text(json, "default", psi_option_show(option, option->preset).text);
        psi_json_open(json, "choices", '[');
        for (size_t i = 0; option->choices[i]; i++) psi_json_text(json, NULL, option->choices[i]);
        psi_json_close(json, ']');
    } else {
        psi_json_number(json, "default", option->preset);
        psi_json_number(json, "least", option->range.least);
        psi_json_number(json, "most", option->range.most);
        psi_json_bool(json, "whole", option->range.whole);
    }
    psi_json_close(json, '}');
}

static void write_protocol(psi_json *json, const psi_protocol *protocol) {
    psi_json_open(json, NULL, '{');
    psi_json_text(json, "name", protocol->name);
    psi_json_text(json, "summary", protocol->summary);
    psi_json_text(json, "paper", protocol->paper);
    psi_json_text(json, "server_learns", protocol->server_learns);
    psi_json_text(json, "client_learns", protocol->client_learns);
    psi_json_bool(json, "database", psi_keeps_database(protocol));
    psi_json_bool(json, "labels", protocol->has_labels);
    psi_json_bool(json, "insecure", psi_inherent_weakness(protocol) != NULL);
    psi_json_open(json, "ops", '[');
    for (psi_op op = 0; op < PSI_OPS; op++)
        if (psi_has_op(protocol, op)) psi_json_text(json, NULL, psi_op_names[op]);
    psi_json_close(json, ']');
    psi_json_open(json, "options", '[');
    for (size_t i = 0; i < psi_option_count(protocol); i++)
        write_option(json, &protocol->options[i]);
    psi_json_close(json, ']');
    psi_json_close(json, '}');
}

static void print_protocol(const psi_protocol *p) {
    (void)printf("%s: %s\n  from           %s\n  server learns  %s\n  client learns  %s\n", p->name,
                 p->summary, p->paper, p->server_learns, p->client_learns);
    if (p->more_ops)
        (void)printf("  --op           %s\n",
                     psi_ops_text(p->more_ops | PSI_OP_BIT(PSI_INTERSECT_OP)).text);
    if (psi_inherent_weakness(p)) (void)printf("  insecure       %s\n", psi_inherent_weakness(p));
    for (size_t i = 0; i < psi_option_count(p); i++)
        (void)printf("  --%-12s %s (default: %s)\n", p->options[i].name, p->options[i].help,
                     psi_option_show(&p->options[i], p->options[i].preset).text);
}

static psi_status list_protocols(const arguments *args, psi_error *err) {
    (void)err;
    psi_json json = {.file = stdout};
    if (args->values[FLAG_JSON]) psi_json_open(&json, NULL, '[');
    for (size_t i = 0; psi_protocol_at(i); i++) {
        if (args->values[FLAG_JSON])
            write_protocol(&json, psi_protocol_at(i));
        else
            print_protocol(psi_protocol_at(i));
    }
    if (args->values[FLAG_JSON]) (void)puts("]");
    return PSI_OK;
}

const command backends_command = {
    .name = "backends",
    .summary = "list the back ends, and which of them this CPU runs",
    .details =
        "A back end is a set of kernels for one kind of CPU. All give the same bytes, so the\n"
        "parties may use different ones.\n",
    .optional = FLAG(JSON),
    .run = list_backends,
};

const command protocols_command = {
    .name = "protocols",
    .summary = "list the protocols, and what each side learns",
    .details = "Lists each protocol with its paper, what each side learns, and its options.\n",
    .optional = FLAG(JSON),
    .run = list_protocols,
};
