#include "base/hash.h"

#include <openssl/err.h>
#include <openssl/evp.h>
#include <pthread.h>

#include "base/secret.h"

/* Left to itself, OpenSSL looks the algorithm up on every use, which costs more than hashing. */
static EVP_MD *fetched;
static void fetch_sha256(void) { fetched = EVP_MD_fetch(NULL, "SHA256", NULL); }

psi_status psi_hash(void *out, size_t out_size, const char *label, const void *data, size_t size,
                    psi_error *err) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fetch_sha256);

    uint8_t digest[PSI_HASH_SIZE];
    EVP_MD_CTX *sha = EVP_MD_CTX_new();
    const bool ok = sha && EVP_DigestInit_ex(sha, fetched ? fetched : EVP_sha256(), NULL) &&
                    EVP_DigestUpdate(sha, label, strlen(label) + 1) &&
                    EVP_DigestUpdate(sha, data, size) && EVP_DigestFinal_ex(sha, digest, NULL);
    EVP_MD_CTX_free(sha);
    if (ok) memcpy(out, digest, out_size);
    psi_wipe(digest, sizeof digest);
    return PSI_OPENSSL(ok, "compute SHA-256", err);
}

void psi_describe_openssl(psi_error *err, const char *doing) {
    const char *reason = ERR_reason_error_string(ERR_get_error());
    ERR_clear_error();
    psi_describe(err, PSI_ERR_CRYPTO, "OpenSSL could not %s: %s", doing,
                 reason ? reason : "no reason given");
}
