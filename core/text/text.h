/* Stretches of text, and their lines, which end in LF, CRLF or CR. */
#pragma once

#include "base/bits.h"

#define PSI_BYTE_ORDER_MARK "\xef\xbb\xbf"
#define PSI_EACH_BYTE(value) (UINT64_MAX / 0xff * (value))

typedef struct psi_text {
    const char *bytes;
    size_t size;
} psi_text;

static inline psi_text psi_text_of(const char *string) {
    return (psi_text){string, strlen(string)};
}

static inline psi_text psi_text_between(const char *start, const char *end) {
    return (psi_text){start, (size_t)(end - start)};
}

static inline const char *psi_text_end(psi_text text) { return text.bytes + text.size; }

static inline psi_text psi_text_after(psi_text text, size_t n) {
    return (psi_text){text.bytes + n, text.size - n};
}

static inline bool psi_same_text(psi_text a, psi_text b) {
    return a.size == b.size && memcmp(a.bytes, b.bytes, a.size) == 0;
}

static inline bool psi_starts_with(psi_text text, const char *prefix) {
    return text.size >= strlen(prefix) && memcmp(text.bytes, prefix, strlen(prefix)) == 0;
}

/* Drops the prefix, if it is there. */
static inline bool psi_take_prefix(psi_text *text, const char *prefix) {
    if (!psi_starts_with(*text, prefix)) return false;
    *text = psi_text_after(*text, strlen(prefix));
    return true;
}

static inline bool psi_ends_line(char c) { return (c == '\n') | (c == '\r'); }

/* Eight bytes at a time, as a call to memchr costs more than most lines. */
static inline const char *psi_find_line_end(const char *at, const char *end) {
    while (end - at > 8) {
        const uint64_t word = psi_load64(at);
        const uint64_t controls = (word - PSI_EACH_BYTE('\r' + 1)) & ~word & PSI_EACH_BYTE(0x80);
        at += controls ? __builtin_ctzll(controls) / 8 : 8;
        if (controls && psi_ends_line(*at)) return at;
        if (controls) at++;
    }
    while (at < end && !psi_ends_line(*at)) at++;
    return at;
}

/* Passes the line end that stands at `at`, unless the text ends there. */
static inline const char *psi_pass_line_end(const char *at, const char *end) {
    return at == end ? at : at + 1 + (at[0] == '\r' && end - at > 1 && at[1] == '\n');
}

/* Moves *text past its first line, and gives that without its end. */
static inline psi_text psi_take_line(psi_text *text) {
    const char *start = text->bytes;
    const char *end = psi_text_end(*text);
    const char *stop = psi_find_line_end(start, end);
    *text = psi_text_between(psi_pass_line_end(stop, end), end);
    return psi_text_between(start, stop);
}

static inline uint64_t psi_count_line_ends(psi_text text) {
    uint64_t count = 0;
    for (const char *end = psi_text_end(text); text.size > 0;)
        count += psi_text_end(psi_take_line(&text)) < end;
    return count;
}
