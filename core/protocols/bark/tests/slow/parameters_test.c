/* The widths that the 2^-40 bound gives. */
#include <math.h>

#include "oprf/bark.h"
#include "protocols/bark/stash.h"
#include "tests/two_party.h"

/* Table 2 of Kolesnikov, Kumaresan, Rosulek and Trieu 2016. */
static void the_stash_the_code_and_the_masks_are_the_papers(void) {
    static const struct {
        unsigned log_n, s, k, v;
    } table[] = {
        {8, 12, 424, 56}, {12, 6, 432, 64}, {16, 4, 440, 72}, {20, 3, 448, 80}, {24, 2, 448, 88}};
    for (size_t i = 0; i < PSI_COUNT(table); i++) {
        const uint64_t n = UINT64_C(1) << table[i].log_n;
        const psi_binning b = psi_binning_for(n, PSI_WHOLE);
        CONTEXT("2^%u items", table[i].log_n);
        CHECK(b.stash == table[i].s && b.bins == ceil(1.2 * (double)n));
        CHECK(8 * psi_bark_code_size((PSI_FUNCTIONS + b.stash) * n) == table[i].k);
        CHECK(psi_mask_bits(psi_pairs(n, n), PSI_PLAIN) == table[i].v);
        CHECK(psi_binning_for(n - 1, PSI_WHOLE).stash == table[i ? i - 1 : 0].s);
    }
    CHECK(psi_binning_for(0, PSI_WHOLE).bins == psi_binning_for(256, PSI_WHOLE).bins);
    CHECK(psi_binning_for(PSI_MAX_ITEMS, PSI_WHOLE).stash == 2);
}

/* With unequal sets the stash follows the client's, and the code the server's. */
static void the_papers_options_reach_the_run(void) {
    PSI_SCRATCH(arena);
    two_party *d = new_two_party(&arena, "bark", (sizes){4096, 100, 50}, 905);
    configure(server_of(d), "hashing", "stash");
    configure(server_of(d), "masks", "plain");
    run_and_check(d);
    CHECK(parameter(d, "bins") == 308 && parameter(d, "stash") == 12);
    CHECK(parameter(d, "code_bits") == 432 && parameter(d, "mask_bits") == 64);
}

static void the_code_grows_and_fits_beside_the_instance_number(void) {
    for (uint64_t n = 1; n < PSI_MAX_ITEMS; n *= 2)
        CHECK(psi_bark_code_size(3 * n) <= psi_bark_code_size(6 * n));
    CHECK(8 * psi_bark_code_size(3 * PSI_MAX_ITEMS) > 448);
    CHECK(psi_bark_code_size(PSI_MAX_LISTS * PSI_MAX_ITEMS) <=
          sizeof(psi_bark_key) - sizeof(uint32_t));
}

static void bark_sizes_its_masks_by_both_sets_and_its_code_by_the_servers(void) {
    static const struct {
        sizes n;
        unsigned mask_bits, code_bits;
    } cases[] = {{{0, 0, 0}, 40, 400},
                 {{256, 256, 9}, 56, 416},
                 {{257, 256, 9}, 57, 416},
                 {{65536, 0, 0}, 56, 432},
                 {{1, 4096, 1}, 52, 400}};
    for (size_t i = 0; i < PSI_COUNT(cases); i++) {
        PSI_SCRATCH(arena);
        two_party *d = new_two_party(&arena, "bark", cases[i].n, 900 + i);
        run_and_check(d);
        CHECK(parameter(d, "mask_bits") == cases[i].mask_bits);
        CHECK(parameter(d, "code_bits") == cases[i].code_bits);
        CHECK(client_of(d)->result->report.measures.false_positive_bound <= 0x1p-40);
    }
}

int main(void) {
    RUN(the_stash_the_code_and_the_masks_are_the_papers);
    RUN(the_papers_options_reach_the_run);
    RUN(the_code_grows_and_fits_beside_the_instance_number);
    RUN(bark_sizes_its_masks_by_both_sets_and_its_code_by_the_servers);
}
