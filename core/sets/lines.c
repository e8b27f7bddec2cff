#include "sets/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sets/set.h"

static bool starts_with(psi_text text, const char *prefix) {
    return text.size >= strlen(prefix) && memcmp(text.bytes, prefix, strlen(prefix)) == 0;
}

static psi_status check_is_text(psi_text text, const char *name, psi_error *err) {
    static const struct {
        const char *magic, *problem;
    } formats[] = {
        {"\xff\xfe", "is UTF-16: save it as UTF-8"},
        {"\xfe\xff", "is UTF-16: save it as UTF-8"},
        {"\x1f\x8b", "is compressed with gzip: unpack it first"},
        {"PK\x03\x04", "is a workbook or a zip archive: save it as text, one item a line"},
        {"\xd0\xcf\x11\xe0", "is a workbook: save it as text, one item a line"},
    };
    for (size_t i = 0; i < PSI_COUNT(formats); i++)
        if (starts_with(text, formats[i].magic))
            return psi_fail(err, PSI_ERR_INPUT, "%s %s", name, formats[i].problem);

    /* UTF-16 without a byte-order mark has a NUL beside each line end. */
    if (memmem(text.bytes, psi_min(text.size, 1 << 16), "\0\n\0", 3))
        return psi_fail(err, PSI_ERR_INPUT, "%s looks like UTF-16: save it as UTF-8", name);
    return PSI_OK;
}

static psi_status read_all(psi_text *out, psi_arena *arena, int fd, const char *name,
                           psi_error *err) {
    struct stat about;
    const bool sized = fstat(fd, &about) == 0 && S_ISREG(about.st_mode);
    uint64_t capacity = psi_max(sized ? (uint64_t)about.st_size + 1 : 0, 1 << 16);
    PSI_SCRATCH(buffer);
    char *bytes;
    size_t size = 0;
    PSI_TRY(PSI_NEW(&buffer, bytes, capacity, err));
    for (;;) {
        const ssize_t got = read(fd, bytes + size, (size_t)capacity - size);
        if (got == 0) break;
        if (got < 0 && errno != EINTR)
            return psi_fail(err, PSI_ERR_INPUT, "cannot read %s: %s", name, strerror(errno));
        if (got > 0) size += (size_t)got;
        if (size == capacity) {
            PSI_SCRATCH(outgrown);
            psi_arena_adopt(&outgrown, &buffer);
            const char *so_far = bytes;
            capacity *= 2;
            PSI_TRY(PSI_NEW(&buffer, bytes, capacity, err));
            memcpy(bytes, so_far, size);
        }
    }
    psi_arena_adopt(arena, &buffer);
    *out = (psi_text){bytes, size};
    return check_is_text(*out, name, err);
}

psi_status psi_text_read(psi_text *out, psi_arena *arena, const char *path, psi_error *err) {
    if (strcmp(path, "-") == 0) return read_all(out, arena, STDIN_FILENO, "standard input", err);
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) return psi_fail(err, PSI_ERR_INPUT, "cannot open %s: %s", path, strerror(errno));
    const psi_status status = read_all(out, arena, fd, path, err);
    close(fd);
    return status;
}

static bool ends_line(char c) { return (c == '\n') | (c == '\r'); }

/* Eight bytes at a time, as a call to memchr costs more than most lines. */
static const char *find_line_end(const char *at, const char *end) {
    const uint64_t ones = UINT64_MAX / 0xff;
    while (end - at > 8) {
        const uint64_t word = psi_load64(at);
        const uint64_t controls = (word - ones * ('\r' + 1)) & ~word & ones * 0x80;
        at += controls ? __builtin_ctzll(controls) / 8 : 8;
        if (controls && ends_line(*at)) return at;
        if (controls) at++;
    }
    while (at < end && !ends_line(*at)) at++;
    return at;
}

static psi_item trim(psi_item line) {
    const char *start = line.bytes;
    const char *end = start + line.length;
    while (start < end && (*start == ' ' || *start == '\t')) start++;
    while (start < end && (end[-1] == ' ' || end[-1] == '\t')) end--;
    return (psi_item){start, (size_t)(end - start)};
}

psi_lines psi_lines_of(psi_text text) { return (psi_lines){text.bytes, text.bytes + text.size}; }

bool psi_next_line(psi_lines *lines, psi_item *line) {
    while (lines->at < lines->end) {
        const char *start = lines->at;
        const char *stop = find_line_end(start, lines->end);
        lines->at = stop < lines->end ? stop + 1 : stop;

        /* Files that were joined with cat have a mark in the middle. */
        if (starts_with((psi_text){start, (size_t)(stop - start)}, "\xef\xbb\xbf")) start += 3;
        *line = (psi_item){start, (size_t)(stop - start)};
        if (trim(*line).length > 0) return true;
    }
    return false;
}

static bool next_item(void *lines, psi_item *item) {
    if (!psi_next_line(lines, item)) return false;
    *item = trim(*item);
    return true;
}

/* At least the number of lines that are not blank. */
static uint64_t count_lines(psi_text text) {
    uint64_t count = 1;
    for (size_t first = 1; first < text.size; first += 240) {
        uint8_t starts = 0; /* as narrow as the text, so that the loop fills whole vectors */
        for (size_t i = first; i < psi_min(first + 240, text.size); i++)
            starts += ends_line(text.bytes[i - 1]) > ends_line(text.bytes[i]);
        count += starts;
    }
    return count;
}

psi_status psi_set_from_lines(psi_set **out, psi_text text, psi_error *err) {
    psi_lines lines = psi_lines_of(text);
    return psi_set_collect(out, count_lines(text), next_item, &lines, err);
}
