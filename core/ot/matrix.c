#include "ot/matrix.h"

psi_status psi_matrix_new(psi_matrix *m, const psi_party *party, const char *label,
                          const psi_block *seeds, size_t width, psi_error *err) {
    *m = (psi_matrix){.be = party->be, .width = width};
    PSI_TRY(
        psi_derive_for(party, label, &m->nonce, sizeof m->nonce, "psilab/matrix/nonce/v1", err));
    PSI_TRY(PSI_NEW(party->arena, m->columns, PSI_CHUNK, err));
    return psi_aes_new(&m->seeds, party->arena, party->be, seeds, width, err);
}

psi_status psi_matrix_rows(psi_matrix *m, psi_block *planes, uint64_t first, size_t n,
                           psi_error *err) {
    const size_t blocks = (size_t)psi_ceil_div(n, 128);
    for (size_t column = 0; column < m->width; column += 128, planes += PSI_CHUNK) {
        const size_t count = (size_t)psi_min(m->width - column, 128);
        const psi_block start = {first / 128, m->nonce + column};
        PSI_TRY(psi_aes_prg(m->seeds, column, count, m->columns, start, blocks, err));
        memset(m->columns + count * blocks, 0, (128 - count) * blocks * sizeof *m->columns);
        m->be->symmetric->transpose(planes, m->columns, blocks);
    }
    return PSI_OK;
}
