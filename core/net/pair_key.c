#include "net/pair_key.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/crypto.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/random.h"

/* With a prefix, no password or other file can pass for a key. */
static const char prefix[] = "psilab-pair-key-1:";
enum {
    PREFIX_SIZE = sizeof prefix - 1,
    LINE_SIZE = PREFIX_SIZE + 2 * sizeof(psi_pair_key),
    MAX_FILE_SIZE = 1024
};

static bool is_space(char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; }

bool psi_pair_key_parse_vartime(psi_pair_key *out, const char *text, size_t size) {
    size_t start = size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    while (start < size && is_space(text[start])) start++;
    while (start < size && is_space(text[size - 1])) size--;
    if (size - start != LINE_SIZE || memcmp(text + start, prefix, PREFIX_SIZE) != 0) return false;

    const unsigned char *digits = (const unsigned char *)text + start + PREFIX_SIZE;
    for (size_t i = 0; i < sizeof out->bytes; i++) {
        const int high = OPENSSL_hexchar2int(digits[2 * i]);
        const int low = OPENSSL_hexchar2int(digits[2 * i + 1]);
        if (high < 0 || low < 0) return false;
        out->bytes[i] = (uint8_t)(high << 4 | low);
    }
    return true;
}

psi_status psi_pair_key_read(psi_pair_key *out, const char *path, psi_error *err) {
    PSI_SCRATCH(scratch);
    char *text;
    PSI_TRY(PSI_NEW(&scratch, text, MAX_FILE_SIZE, err));
    const int file = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t size = file < 0 ? -1 : read(file, text, MAX_FILE_SIZE);
    const int cause = errno;
    if (file >= 0) close(file);
    if (size < 0)
        return psi_fail(err, PSI_ERR_USAGE, "cannot use %s as pair-key: %s", path, strerror(cause));
    if (size < MAX_FILE_SIZE && psi_pair_key_parse_vartime(out, text, (size_t)size)) return PSI_OK;
    return psi_fail(err, PSI_ERR_USAGE,
                    "cannot use %s as pair-key: it is not the one line that psi keygen writes",
                    path);
}

/* Returns 0 or an errno. */
static int write_and_close(int file, const char *bytes, size_t size) {
    errno = ENOSPC; /* the cause of a short write, which sets none */
    const int cause = write(file, bytes, size) == (ssize_t)size && fsync(file) == 0 ? 0 : errno;
    return close(file) != 0 && cause == 0 ? errno : cause;
}

psi_status psi_keygen(const char *path, psi_error *err) {
    PSI_SCRATCH(scratch);
    psi_pair_key *key;
    char *line;
    PSI_TRY(PSI_NEW(&scratch, key, 1, err));
    PSI_TRY(PSI_NEW(&scratch, line, LINE_SIZE + 1, err));
    PSI_TRY(psi_random(&psi_os_random, key, sizeof *key, err));
    memcpy(line, prefix, PREFIX_SIZE);
    (void)OPENSSL_buf2hexstr_ex(line + PREFIX_SIZE, 2 * sizeof *key + 1, NULL, key->bytes,
                                sizeof *key, '\0');
    line[LINE_SIZE] = '\n';

    const int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0 && errno == EEXIST)
        return psi_fail(err, PSI_ERR_USAGE, "%s exists, and a new key never replaces a file", path);
    if (file < 0) return psi_fail(err, PSI_ERR_USAGE, "cannot write %s: %s", path, strerror(errno));
    const int cause = write_and_close(file, line, LINE_SIZE + 1);
    if (cause == 0) return PSI_OK;
    (void)unlink(path);
    return psi_fail(err, PSI_ERR_IO, "cannot write %s: %s", path, strerror(cause));
}
