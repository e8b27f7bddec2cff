/* The file of a pair key. */
#include <strings.h>

#include "net/pair_key.h"
#include "tests/fuzz/fuzz.h"

#define LINE "psilab-pair-key-1:000102030405060708090a0b0c0d0e0fF0F1F2F3F4F5F6F7F8F9FAFBFCFDFEFF"

void sow(psi_arena *arena) {
    static const char *const files[] = {LINE, LINE "\n", "\xef\xbb\xbf\t" LINE " \r\n"};
    for (size_t i = 0; i < PSI_COUNT(files); i++) {
        buffer *seed = new_buffer(arena);
        append(seed, files[i], strlen(files[i]));
        keep_seed(seed);
    }
}

/* A key that is accepted stands in the file, whole. */
void fuzz(psi_arena *arena, input in) {
    psi_pair_key *key = NEW(arena, psi_pair_key, 1);
    if (!psi_pair_key_parse_vartime(key, (const char *)in.bytes, in.left)) return;
    const char *digits = (const char *)memchr(in.bytes, ':', in.left) + 1;
    for (size_t i = 0; i < sizeof key->bytes; i++) {
        char expected[3];
        (void)snprintf(expected, sizeof expected, "%02x", key->bytes[i]);
        CHECK(strncasecmp(digits + 2 * i, expected, 2) == 0);
    }
}
