#include "protocol/run.h"

#include <stdio.h>

#include "base/clock.h"

const char *const psi_phase_names[PSI_PHASES] = {"base", "setup", "online", "update"};

const char *const psi_op_names[] = {"intersect", "count", "union", NULL};

void psi_enter(psi_run *run, psi_phase phase) {
    const psi_traffic traffic = psi_channel_traffic(run->party.ch);
    const uint64_t bytes = traffic.sent + traffic.received;
    const double now = psi_now();
    run->measures.phases[run->phase].seconds += now - run->phase_began;
    run->measures.phases[run->phase].bytes += bytes - run->bytes_before_phase;
    if (run->measures.profiled) psi_meter_drain(&run->measures.phases[run->phase].profile);
    run->phase = phase;
    run->phase_began = now;
    run->bytes_before_phase = bytes;
}

psi_status psi_send_ack(psi_run *run, psi_error *err) {
    run->measures.rounds = psi_channel_traffic(run->party.ch).flights;
    PSI_TRY(psi_send(run->party.ch, &(uint8_t){0}, 1, err));
    psi_channel_hang_up(run->party.ch);
    return PSI_OK;
}

psi_status psi_receive_ack(psi_run *run, psi_error *err) {
    run->measures.rounds = psi_channel_traffic(run->party.ch).flights;
    return psi_recv(run->party.ch, &(uint8_t){0}, 1, err);
}

void psi_measure(psi_measures *m, const char *name, double value) {
    if (m->parameter_count == PSI_MAX_PARAMETERS) return;
    (void)snprintf(m->parameters[m->parameter_count].name, sizeof m->parameters->name, "%s", name);
    m->parameters[m->parameter_count++].value = value;
}

double psi_parameter(const psi_measures *m, const char *name) {
    for (size_t i = 0; i < m->parameter_count; i++)
        if (strcmp(m->parameters[i].name, name) == 0) return m->parameters[i].value;
    return 0;
}

void psi_note_word(psi_run *run, const char *name, const char *word) {
    psi_measures *m = &run->measures;
    if (m->parameter_count == PSI_MAX_PARAMETERS) return;
    psi_write_name(m->parameters[m->parameter_count].word, word);
    psi_note(run, name, 0);
}

typedef struct encryption {
    const psi_run *run;
    psi_block *out;
    const psi_block *key;
} encryption;

static psi_status encrypt_slice(void *context, psi_slice slice, psi_error *err) {
    const encryption *e = context;
    PSI_SCRATCH(scratch);
    psi_aes *aes;
    PSI_TRY(psi_aes_new(&aes, &scratch, e->run->party.be, e->key, 1, err));
    return psi_aes_encrypt(aes, 0, e->out + slice.begin, e->run->set->items + slice.begin,
                           slice.end - slice.begin, err);
}

psi_status psi_encrypt_set(const psi_run *run, psi_block *out, const psi_block *key,
                           psi_error *err) {
    return psi_parallel(run->party.pool, run->set->size, encrypt_slice,
                        &(encryption){run, out, key}, err);
}
