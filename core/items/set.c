#include "items/set.h"

#include <inttypes.h>

#include "base/available_memory.h"
#include "base/random.h"
#include "items/digest.h"

enum { AHEAD = 16 };

/* Moves the distinct items to the front, and notes where each position's item went. The table is
 * indexed by the items, under a random multiplier so that no file can make it slow. A slot holds an
 * item's number plus one, and in its spare bits some of the item's, to save most comparisons. */
static psi_status drop_repeats_vartime(psi_set *set, psi_arena *arena, psi_error *err) {
    PSI_SCRATCH(scratch);
    const size_t n = set->positions;
    const unsigned bits = psi_ceil_log2(n + n / 2 + 2);
    const uint32_t wrap = (uint32_t)((UINT64_C(1) << bits) - 1);
    psi_block *items = set->items;
    uint32_t *slots;
    uint64_t multiplier;
    PSI_TRY(PSI_NEW(&scratch, slots, UINT64_C(1) << bits, err));
    PSI_TRY(psi_random(&psi_os_random, &multiplier, sizeof multiplier, err));
    multiplier |= 1;

    uint32_t size = 0;
    for (size_t i = 0; i < n; i++) {
        if (i + AHEAD < n)
            __builtin_prefetch(&slots[(items[i + AHEAD].lo * multiplier) >> (64 - bits)]);
        const psi_block item = items[i];
        const uint32_t tag = (uint32_t)item.hi & ~wrap;
        uint32_t at = (uint32_t)((item.lo * multiplier) >> (64 - bits));
        while (slots[at] && ((slots[at] & ~wrap) != tag ||
                             memcmp(&items[(slots[at] & wrap) - 1], &item, sizeof item) != 0))
            at = (at + 1) & wrap;
        if (!slots[at]) {
            items[size++] = item;
            slots[at] = tag | size;
        } else if (!set->item_at) {
            PSI_TRY(PSI_NEW(arena, set->item_at, n, err));
            for (uint32_t before = 0; before < i; before++) set->item_at[before] = before;
        }
        if (set->item_at) set->item_at[i] = (slots[at] & wrap) - 1;
    }
    set->size = size;
    return PSI_OK;
}

static psi_status reserve(psi_set **out, uint64_t count, psi_error *err) {
    PSI_SCRATCH(arena);
    psi_set *set;
    PSI_TRY(PSI_NEW(&arena, set, 1, err));
    PSI_TRY(PSI_NEW(&arena, set->items, count, err));
    set->size = set->positions = (size_t)count;
    psi_arena_adopt(&set->arena, &arena);
    *out = set;
    return PSI_OK;
}

psi_status psi_set_reserve(psi_set **out, uint64_t count, psi_error *err) {
    *out = NULL;
    if (count > PSI_MAX_ITEMS)
        return psi_fail(err, PSI_ERR_INPUT, "a set of %" PRIu64 " items; the limit is %" PRIu64,
                        count, PSI_MAX_ITEMS);
    return reserve(out, count, err);
}

psi_status psi_set_of_digests(psi_set **out, psi_buffer *digests, psi_error *err) {
    PSI_SCRATCH(arena);
    psi_set *set;
    PSI_TRY(PSI_NEW(&arena, set, 1, err));
    set->items = (void *)digests->bytes;
    set->positions = digests->size / sizeof *set->items;
    PSI_TRY(
        psi_require_memory("finding the set's repeats needs", 6 * (uint64_t)set->positions, err));
    PSI_TRY(drop_repeats_vartime(set, &arena, err));
    psi_arena_adopt(&arena, &digests->arena);
    psi_arena_adopt(&set->arena, &arena);
    *out = set;
    return PSI_OK;
}

/* Notes in has_key which items gave a digest. */
static psi_status digest_keys(psi_set *set, bool *has_key, psi_texts keys, const psi_item *items,
                              const psi_key_rules *rules, psi_error *err) {
    PSI_SCRATCH(scratch);
    uint8_t *cursor = (uint8_t *)set->items;
    psi_digester digester;
    psi_buffer *work;
    PSI_TRY(psi_digester_open(&digester, &scratch, psi_memory_sink(&cursor), err));
    PSI_TRY(psi_buffer_new(&work, &scratch, err));
    for (size_t i = 0; i < set->tally.rows; i++) {
        psi_key key = {{items[i].bytes, items[i].length}, NULL};
        if (rules->kind != PSI_KIND_BYTES) PSI_TRY(psi_key_of(&key, key.text, rules, work, err));
        psi_limit_kept_key(&key, rules);
        if (key.flaw && !rules->skip_invalid)
            return psi_fail(err, PSI_ERR_INPUT, "the item at position %zu %s", i, key.flaw);
        has_key[i] = !key.flaw && key.text.size > 0;
        if (keys.bytes) PSI_TRY(psi_texts_add(keys, has_key[i] ? key.text : psi_text_of(""), err));
        if (has_key[i])
            PSI_TRY(psi_digester_add(&digester, (psi_item){key.text.bytes, key.text.size}, err));
        else
            ++*(key.flaw ? &set->tally.invalid : &set->tally.empty);
    }
    set->positions = (size_t)digester.count;
    return psi_digester_flush(&digester, err);
}

/* Gives the skipped items their positions back. */
static psi_status restore_positions(psi_set *set, const bool *has_key, psi_error *err) {
    const uint32_t *among_keys = set->item_at;
    set->positions = (size_t)set->tally.rows;
    PSI_TRY(PSI_NEW(&set->arena, set->item_at, set->positions, err));
    for (uint32_t i = 0, key = 0; i < set->positions; key += has_key[i++])
        set->item_at[i] = !has_key[i] ? (uint32_t)set->size : among_keys ? among_keys[key] : key;
    return PSI_OK;
}

static psi_status fill(psi_set *set, const psi_item *items, const psi_key_rules *rules,
                       psi_error *err) {
    PSI_SCRATCH(scratch);
    bool *has_key;
    psi_texts keys = {0};
    set->form.kind = rules->kind;
    set->tally.rows = set->positions;
    PSI_TRY(PSI_NEW(&scratch, has_key, set->positions, err));
    if (rules->keeping) PSI_TRY(psi_texts_new(&keys, &scratch, err));
    PSI_TRY(digest_keys(set, has_key, keys, items, rules, err));
    PSI_TRY(drop_repeats_vartime(set, &set->arena, err));
    if (psi_set_skipped(set) > 0) PSI_TRY(restore_positions(set, has_key, err));
    return keys.bytes ? psi_set_take_texts(set, &set->keys, (size_t[2]){0}, keys, err) : PSI_OK;
}

psi_status psi_set_of_items(psi_set **out, const psi_item *items, size_t count,
                            const psi_key_rules *rules, psi_error *err) {
    *out = NULL;
    PSI_TRY(psi_key_rules_check(rules, err));
    PSI_TRY(psi_set_reserve(out, count, err));
    const psi_status status = fill(*out, items, rules, err);
    if (status != PSI_OK) {
        psi_set_free(*out);
        *out = NULL;
    }
    return status;
}

psi_status psi_set_new(psi_set **out, const psi_item *items, size_t count, psi_error *err) {
    return psi_set_of_items(out, items, count, &(psi_key_rules){.kind = PSI_KIND_BYTES}, err);
}

uint64_t psi_set_skipped(const psi_set *set) { return set->tally.empty + set->tally.invalid; }

uint64_t psi_set_size(const psi_set *set) { return set->size; }

void psi_set_free(psi_set *set) {
    if (set) psi_arena_release(&set->arena);
}

void psi_release_set(void *set) { psi_set_free(set); }

psi_status psi_set_compare(uint8_t *shared, const psi_set *a, const psi_set *b, psi_error *err) {
    psi_set *both;
    PSI_TRY(reserve(&both, (uint64_t)a->size + b->size, err));
    memcpy(both->items, a->items, a->size * sizeof *a->items);
    memcpy(both->items + a->size, b->items, b->size * sizeof *b->items);
    const psi_status status = drop_repeats_vartime(both, &both->arena, err);
    for (size_t i = 0; status == PSI_OK && i < b->size; i++)
        shared[i] = both->item_at && both->item_at[a->size + i] < a->size;
    psi_set_free(both);
    return status;
}
