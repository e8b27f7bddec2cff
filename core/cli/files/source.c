/* The conversions are written out because a static program cannot load iconv's. */
#include "cli/files/source.h"

#include <inttypes.h>
#include <strings.h>
#include <utf8proc.h>

#include "text/unicode.h"

enum { CHUNK = 1 << 17 };

struct psi_source {
    const char *name;
    psi_unpacker *file;
    psi_buffer *raw;     /* UTF-16 that is yet to be converted */
    psi_buffer *pending; /* what follows the last whole line */
    enum { NARROW, LITTLE_ENDIAN_16, BIG_ENDIAN_16 } width;
    psi_encoding named;
    enum { ONLY_ASCII, UNICODE, AS_NAMED } seen;
    bool any_bytes, started, ended;
};

psi_status psi_encoding_parse(psi_encoding *out, const char *name, psi_error *err) {
    static const char *const names[][3] = {[PSI_UTF8] = {"utf-8", "utf8", "utf-8"},
                                           [PSI_WINDOWS_1252] = {"windows-1252", "cp1252", "ansi"},
                                           [PSI_LATIN_1] = {"latin-1", "latin1", "iso-8859-1"}};
    for (*out = 0; *out < PSI_COUNT(names); ++*out)
        for (size_t i = 0; i < PSI_COUNT(names[0]); i++)
            if (strcasecmp(name, names[*out][i]) == 0) return PSI_OK;
    return psi_fail(err, PSI_ERR_USAGE, "encoding must be utf-8, windows-1252 or latin-1, not '%s'",
                    name);
}

psi_status psi_source_open(psi_source **out, psi_arena *arena, const char *path,
                           psi_encoding encoding, bool any_bytes, psi_error *err) {
    PSI_TRY(PSI_NEW(arena, *out, 1, err));
    **out = (psi_source){.name = psi_file_name(path), .named = encoding, .any_bytes = any_bytes};
    PSI_TRY(psi_buffer_new(&(*out)->raw, arena, err));
    PSI_TRY(psi_buffer_new(&(*out)->pending, arena, err));
    return psi_unpacker_open(&(*out)->file, arena, path, err);
}

static psi_text text_in(const psi_buffer *b) { return (psi_text){b->bytes, b->size}; }

/* Space must have been reserved. What is no character, -1, becomes a byte that UTF-8 never has. */
static void put_character(psi_buffer *out, int32_t c) {
    uint8_t *to = (uint8_t *)out->bytes + out->size;
    *to = (uint8_t)c;
    out->size += c < 0x80 ? 1 : (size_t)utf8proc_encode_char(c, to);
}

static int32_t unit_at(const psi_source *in, size_t at) {
    const uint8_t *bytes = (const uint8_t *)in->raw->bytes + at;
    return bytes[in->width == BIG_ENDIAN_16] | bytes[in->width != BIG_ENDIAN_16] << 8;
}

static psi_status convert_utf16(psi_source *in, psi_error *err) {
    const size_t size = in->raw->size;
    size_t at = 0;
    PSI_TRY(psi_buffer_reserve(in->pending, 2 * (uint64_t)size, err));
    for (; at + (in->ended ? 2 : 4) <= size; at += 2) {
        int32_t c = unit_at(in, at);
        if (c >> 10 == 0x36 && at + 4 <= size && unit_at(in, at + 2) >> 10 == 0x37)
            c = 0x10000 + ((c & 0x3ff) << 10 | (unit_at(in, at += 2) & 0x3ff));
        put_character(in->pending, c >> 11 == 0x1b ? -1 : c);
    }
    if (in->ended && at < size) put_character(in->pending, -1);
    psi_buffer_drop(in->raw, at);
    return PSI_OK;
}

static psi_status convert_legacy(psi_buffer *out, psi_text text, psi_encoding from,
                                 psi_error *err) {
    static const int16_t windows[32] = {
        0x20ac, -1,     0x201a, 0x0192, 0x201e, 0x2026, 0x2020, 0x2021, 0x02c6, 0x2030, 0x0160,
        0x2039, 0x0152, -1,     0x017d, -1,     -1,     0x2018, 0x2019, 0x201c, 0x201d, 0x2022,
        0x2013, 0x2014, 0x02dc, 0x2122, 0x0161, 0x203a, 0x0153, -1,     0x017e, 0x0178};
    PSI_TRY(psi_buffer_reserve(out, 3 * (uint64_t)text.size, err));
    for (size_t i = 0; i < text.size; i++) {
        const uint8_t byte = (uint8_t)text.bytes[i];
        /* Latin-1 has only controls there, which are the sign of a file that is not Latin-1. */
        put_character(out, byte >> 5 != 4 ? byte : from == PSI_LATIN_1 ? -1 : windows[byte & 31]);
    }
    return PSI_OK;
}

static psi_status refuse_other_formats(const psi_source *in, psi_text start, psi_error *err) {
    static const struct {
        psi_text magic;
        const char *problem;
    } formats[] = {
        {{"PK\x03\x04", 4}, "is a workbook or a zip archive: save it as CSV, or unpack it"},
        {{"\xd0\xcf\x11\xe0", 4}, "is a workbook: save it as CSV"},
        {{"\xff\xfe\0\0", 4}, "is UTF-32: save it as UTF-8"},
        {{"\0\0\xfe\xff", 4}, "is UTF-32: save it as UTF-8"},
        {{"\x1f\x8b\x08", 3}, "was packed with gzip twice: unpack it first"},
        {{"\x28\xb5\x2f\xfd", 4}, "is packed with zstd: unpack it first"},
        {{"\xfd\x37zXZ", 5}, "is packed with xz: unpack it first"},
        {{"BZh91AY&SY", 10}, "is packed with bzip2: unpack it first"},
    };
    for (size_t i = 0; i < PSI_COUNT(formats); i++)
        if (start.size >= formats[i].magic.size &&
            memcmp(start.bytes, formats[i].magic.bytes, formats[i].magic.size) == 0)
            return psi_fail(err, PSI_ERR_INPUT, "%s %s", in->name, formats[i].problem);
    return PSI_OK;
}

/* Reads the byte-order mark of the first chunk, which lies in `pending`. */
static psi_status recognise(psi_source *in, psi_error *err) {
    psi_text start = text_in(in->pending);
    in->started = true;
    PSI_TRY(refuse_other_formats(in, start, err));
    if (psi_take_prefix(&start, "\xff\xfe"))
        in->width = LITTLE_ENDIAN_16;
    else if (psi_take_prefix(&start, "\xfe\xff"))
        in->width = BIG_ENDIAN_16;
    else if (memmem(start.bytes, start.size, "\0\n\0", 3))
        return psi_fail(err, PSI_ERR_INPUT,
                        "%s looks like UTF-16 without a byte-order mark: save it as UTF-8",
                        in->name);
    else if (!psi_take_prefix(&start, PSI_BYTE_ORDER_MARK))
        return PSI_OK;
    in->seen = UNICODE;
    if (in->width != NARROW) PSI_TRY(psi_buffer_append(in->raw, start.bytes, start.size, err));
    psi_buffer_drop(in->pending, in->pending->size - (in->width == NARROW ? start.size : 0));
    return PSI_OK;
}

static psi_status read_chunk(psi_source *in, psi_error *err) {
    psi_buffer *to = in->width == NARROW ? in->pending : in->raw;
    const size_t before = to->size;
    PSI_TRY(psi_unpack(in->file, to, CHUNK, err));
    in->ended = to->size - before < CHUNK;
    if (!in->started) PSI_TRY(recognise(in, err));
    return in->width == NARROW ? PSI_OK : convert_utf16(in, err);
}

/* There was no line end before `from`. A last CR may be half of one. */
static psi_text whole_lines(const psi_source *in, size_t from) {
    psi_text text = text_in(in->pending);
    if (in->ended) return text;
    if (text.size > 0 && psi_text_end(text)[-1] == '\r') text.size--;
    while (text.size > from && !psi_ends_line(psi_text_end(text)[-1])) text.size--;
    if (text.size <= from) text.size = 0;
    return text;
}

static bool is_ascii(psi_text text) {
    uint8_t seen = 0;
    for (size_t i = 0; i < text.size; i++) seen |= (uint8_t)text.bytes[i];
    return seen < 0x80;
}

static const char *flaw_of(const psi_source *in, char byte) {
    if (byte == 0) return "has a NUL byte, so this is not text: see --kind bytes";
    if (in->width != NARROW) return "is not valid UTF-16";
    if (in->seen == AS_NAMED && in->named == PSI_LATIN_1)
        return "is not Latin-1: try --encoding windows-1252";
    if (in->seen == AS_NAMED) return "is not Windows-1252";
    if (in->seen == UNICODE)
        return "is not UTF-8, as the file's start is: no --encoding can read a mixture";
    return "is not UTF-8: give --encoding windows-1252 or latin-1 if the file is in one of them";
}

static psi_status pass_on(psi_source *in, psi_buffer *text, psi_text lines, uint64_t line,
                          psi_error *err) {
    const size_t start = text->size;
    if (in->named != PSI_UTF8 && in->seen == ONLY_ASCII && !is_ascii(lines))
        in->seen = psi_valid_text_length(lines) == lines.size ? UNICODE : AS_NAMED;
    PSI_TRY(in->seen == AS_NAMED ? convert_legacy(text, lines, in->named, err)
                                 : psi_buffer_append(text, lines.bytes, lines.size, err));
    if (in->any_bytes && in->width == NARROW && in->seen != AS_NAMED) return PSI_OK;
    const size_t sound = start + psi_valid_text_length(psi_text_after(text_in(text), start));
    if (sound == text->size) return PSI_OK;
    return psi_fail(err, PSI_ERR_INPUT, "%s, line %" PRIu64 " %s", in->name,
                    line + psi_count_line_ends((psi_text){text->bytes, sound}),
                    flaw_of(in, text->bytes[sound]));
}

psi_status psi_source_fill(psi_source *in, psi_buffer *text, size_t size, uint64_t line,
                           psi_error *err) {
    while (text->size < size && !in->ended) {
        const size_t searched = in->pending->size - (in->pending->size > 0);
        PSI_TRY(read_chunk(in, err));
        const psi_text lines = whole_lines(in, searched);
        PSI_TRY(pass_on(in, text, lines, line, err));
        psi_buffer_drop(in->pending, lines.size);
        if (in->pending->size > PSI_MAX_ROW_BYTES)
            return psi_fail(err, PSI_ERR_INPUT,
                            "%s, line %" PRIu64 " is longer than the limit of 16 MiB", in->name,
                            line + psi_count_line_ends(text_in(text)));
    }
    return PSI_OK;
}

bool psi_source_ended(const psi_source *in) { return in->ended; }

bool psi_source_overruled(const psi_source *in) {
    return in->named != PSI_UTF8 && in->seen == UNICODE;
}

const char *psi_source_name(const psi_source *in) { return in->name; }
