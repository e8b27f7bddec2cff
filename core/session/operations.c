#include "session/operations.h"

psi_status psi_ops_parse(unsigned *out, const char *text, psi_error *err) {
    const psi_option option = {.name = "op", .choices = psi_op_names};
    unsigned ops = 0;
    for (const char *at = text;; at++) {
        char name[PSI_NAME_SIZE];
        double op;
        (void)snprintf(name, sizeof name, "%.*s", (int)psi_min(strcspn(at, ","), sizeof name), at);
        PSI_TRY(psi_option_parse(&op, &option, name, err));
        ops |= PSI_OP_BIT((unsigned)op);
        at = strchr(at, ',');
        if (!at) break;
    }
    *out = ops;
    return PSI_OK;
}

psi_choice_list psi_ops_text(unsigned ops) {
    const char *names[PSI_OPS + 1] = {0};
    for (size_t op = 0, count = 0; op < PSI_OPS; op++)
        if (ops & PSI_OP_BIT(op)) names[count++] = psi_op_names[op];
    return psi_option_choices(&(psi_option){.choices = names}, " or ");
}

psi_op psi_first_op(unsigned ops) { return ops ? (psi_op)__builtin_ctz(ops) : PSI_INTERSECT_OP; }

static bool counts(const psi_protocol *p) { return psi_has_op(p, PSI_COUNT_OP); }
static bool unites(const psi_protocol *p) { return psi_has_op(p, PSI_UNION_OP); }

psi_status psi_require_ops(const psi_protocol *protocol, unsigned ops, psi_status status,
                           psi_error *err) {
    for (psi_op op = 0; op < PSI_OPS; op++)
        if ((ops & PSI_OP_BIT(op)) && !psi_has_op(protocol, op))
            return psi_fail(err, status, "protocol %s has no operation %s; these do: %s",
                            protocol->name, psi_op_names[op],
                            psi_protocols_that(op == PSI_COUNT_OP ? counts : unites).text);
    return PSI_OK;
}
