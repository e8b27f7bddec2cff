#include "session/fit.h"

#include "base/available_memory.h"
#include "session/operations.h"

/* A client also has a flag for each item. */
static uint64_t memory_of(const psi_case *c) {
    return c->protocol->memory(c) + (c->serving ? 0 : c->client_size);
}

uint64_t psi_working_memory(const psi_run *run, psi_role role, unsigned threads) {
    return memory_of(&(psi_case){.protocol = run->protocol,
                                 .options = run->options,
                                 .server_size = run->server_size,
                                 .client_size = run->preparing ? 0 : run->client_size,
                                 .op = run->op,
                                 .threads = threads,
                                 .serving = role == PSI_SERVER,
                                 .stored = run->stored,
                                 .stateful = run->stateful});
}

uint64_t psi_planned_memory(const psi_config *cfg, const uint64_t sizes[2], psi_role role,
                            bool with_stores) {
    psi_setting settings[PSI_MAX_OPTIONS] = {0};
    double options[PSI_MAX_OPTIONS];
    psi_config_settle(settings, cfg);
    for (size_t i = 0; i < PSI_MAX_OPTIONS; i++) options[i] = settings[i].value;
    const psi_run run = {.protocol = psi_config_protocol(cfg),
                         .op = psi_first_op(cfg->ops),
                         .options = options,
                         .server_size = (size_t)sizes[PSI_SERVER],
                         .client_size = (size_t)sizes[PSI_CLIENT],
                         .stored = with_stores,
                         .stateful = with_stores};
    return psi_working_memory(&run, role, cfg->threads);
}

psi_status psi_require_party_fits(psi_role role, uint64_t bytes, psi_error *err) {
    return psi_require_memory(role == PSI_SERVER ? "the server needs" : "the client needs", bytes,
                              err);
}

psi_status psi_require_pair_fits(const uint64_t bytes[2], psi_error *err) {
    const psi_role larger = bytes[PSI_SERVER] > bytes[PSI_CLIENT] ? PSI_SERVER : PSI_CLIENT;
    PSI_TRY(psi_require_shared_memory("the two parties need", bytes[PSI_SERVER] + bytes[PSI_CLIENT],
                                      err));
    return psi_require_party_fits(larger, bytes[larger], err);
}
