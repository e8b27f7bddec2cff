#include "cli/input.h"

psi_status read_set(psi_set **out, psi_text *text, psi_arena *arena, const char *path,
                    psi_error *err) {
    PSI_SCRATCH(scratch);
    psi_text whole;
    PSI_TRY(psi_text_read(&whole, text ? arena : &scratch, path, err));
    PSI_TRY(psi_set_from_lines(out, whole, err));
    if (text) *text = whole;
    return psi_defer(arena, psi_release_set, *out, err);
}

/* The sets are overlapping stretches of one AES stream, whose blocks are distinct. */
psi_status make_up_set(psi_set **out, psi_arena *arena, const made_up_sets *sets, psi_role role,
                       psi_error *err) {
    const uint64_t shared =
        psi_ceil_div(psi_min(sets->sizes[PSI_SERVER], sets->sizes[PSI_CLIENT]), 2);
    const uint64_t first = role == PSI_SERVER ? 0 : sets->sizes[PSI_SERVER] - shared;
    psi_backend be;
    PSI_SCRATCH(scratch);
    psi_aes *aes;
    PSI_TRY(psi_backend_open(&be, "auto", err));
    PSI_TRY(psi_aes_new(&aes, &scratch, &be, &sets->key, 1, err));
    PSI_TRY(psi_set_reserve(out, sets->sizes[role], err));
    PSI_TRY(psi_defer(arena, psi_release_set, *out, err));
    return psi_aes_prg(aes, 0, 1, (*out)->items, first, (*out)->size, err);
}
