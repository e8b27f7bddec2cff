/* What a party of bark.c holds at its peak. */
#include "protocols/bark/stash.h"

enum {
    SERVER_ITEM = 16, /* bytes for each item of the party's own set */
    CLIENT_ITEM = 21,
    THREAD = 4 << 20,
    CODE_SIZE = 48, /* at its narrowest */
};

static double option(const psi_case *c, const char *name) {
    return c->options[psi_option_named(c->protocol, name) - c->protocol->options];
}

uint64_t psi_bark_memory(const psi_case *c) {
    const psi_mask_form form = (psi_mask_form)option(c, "masks");
    const unsigned bits = psi_mask_bits(psi_pairs(c->server_size, c->client_size), form);
    if (option(c, "hashing") > 0)
        return psi_stash_memory(
            c, &(psi_stash_plan){.binning = psi_binning_for(c->client_size, PSI_WHOLE),
                                 .oprf.bin_size = CODE_SIZE,
                                 .mask_bits = bits,
                                 .form = form});

    /* Each holds one list of masks at a time, unless the link is slower than they are. */
    const uint64_t items = c->serving ? SERVER_ITEM * c->server_size : CLIENT_ITEM * c->client_size;
    /* A small set touches little of the threads' buffers. */
    const uint64_t buffers = psi_min((uint64_t)c->threads * THREAD, items / 4);
    return items + psi_masks_memory(c->server_size, bits, form) + buffers;
}
