/* Lists and tables, of every kind and encoding. The first byte is the options. */
#include "cli/files/file.h"
#include "items/set.h"
#include "tests/fuzz/fuzz.h"
#include "tests/memory_file.h"
#include "text/unicode.h"

void sow(psi_arena *arena) {
    static const span files[] = {
#define FILE_OF(text) {text, sizeof(text) - 1}
        FILE_OF("Title\r\na;\"B\"\r\n\"x\"\"\ny\";e\xcc\x81\r\n;\r\n"),
        FILE_OF("\xef\xbb\xbf\x61,b\n+44 (0)20 7946 0958,0xAB\nA@b.c,4.4E+11\n"),
        FILE_OF("\xff\xfe\x61\0\t\0b\0\n\0\x3d\xd8\x00\xde\t\0\x31\0"), FILE_OF("a|b\r\xe9|\x80\r"),
        FILE_OF("\x1f\x8b\x08\0\0\0\0\0\0\x03\x4b\xe4\x02\0\x07\xa1\xea\xdd\x02\0\0\0")};
    for (size_t i = 0; i < PSI_COUNT(files); i++) {
        for (uint64_t options = i; options < 180; options += 7) {
            buffer *seed = new_buffer(arena);
            put_number(seed, options, 1);
            append(seed, files[i].bytes, files[i].size);
            keep_seed(seed);
        }
    }
}

void fuzz(psi_arena *arena, input in) {
    const size_t options = take_number(&in, 1);
    const psi_kind kind = options % 5;
    psi_error err;
    psi_set *set;
    psi_file file = {memory_file(arena, take_bytes(&in, SIZE_MAX)), options / 5 % 3,
                     .columns = {.names = {"a", "b"},
                                 .count = options / 15 % 3,
                                 .delimiter = options / 90 % 2 ? ',' : 0},
                     .rules = {kind, kind == PSI_KIND_PHONE ? psi_plan_of_region("DE") : NULL,
                               options / 45 % 2, options >= 180}};
    CHECK_OK(psi_texts_new(&file.kept[PSI_KEPT_ROW], arena, &err));
    const psi_status status = psi_set_from_file(&set, &file, &err);
    check_outcome(status, &err);
    if (status != PSI_OK) return;

    const psi_buffer *rows = file.kept[PSI_KEPT_ROW].bytes;
    CHECK(set->positions == psi_texts_count(file.kept[PSI_KEPT_ROW]));
    CHECK(set->positions + psi_set_skipped(set) == file.tally.rows);
    CHECK(kind == PSI_KIND_BYTES ||
          psi_valid_text_length((psi_text){rows->bytes, rows->size}) == rows->size);
    psi_set_free(set);
}
