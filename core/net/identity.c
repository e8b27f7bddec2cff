#include "net/identity.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include "base/hash.h"

static bool is_trusted(const SSL *ssl, const X509 *certificate) {
    const STACK_OF(X509_OBJECT) *trusted =
        X509_STORE_get0_objects(SSL_CTX_get_cert_store(SSL_get_SSL_CTX(ssl)));
    for (int i = 0; i < sk_X509_OBJECT_num(trusted); i++) {
        const X509 *other = X509_OBJECT_get0_X509(sk_X509_OBJECT_value(trusted, i));
        if (other && X509_cmp(other, certificate) == 0) return true;
    }
    return false;
}

static bool has_signed(X509 *signer, X509 *certificate) {
    const bool verified = X509_check_issued(signer, certificate) == X509_V_OK &&
                          X509_verify(certificate, X509_get0_pubkey(signer)) == 1;
    ERR_clear_error();
    return verified;
}

static psi_status hash_name(psi_block *out, const X509 *certificate, psi_error *err) {
    /* The subject may be left empty where there are alternative names. */
    const X509_NAME *subject = X509_get_subject_name(certificate);
    const int at = X509_get_ext_by_NID(certificate, NID_subject_alt_name, -1);
    if (X509_NAME_entry_count(subject) == 0 && at >= 0) {
        const ASN1_STRING *names = X509_EXTENSION_get_data(X509_get_ext(certificate, at));
        return psi_hash(out, sizeof *out, "psilab/client/names/v1", ASN1_STRING_get0_data(names),
                        (size_t)ASN1_STRING_length(names), err);
    }
    const unsigned char *bytes;
    size_t size;
    PSI_TRY(PSI_OPENSSL(X509_NAME_get0_der(subject, &bytes, &size), "read a certificate", err));
    return psi_hash(out, sizeof *out, "psilab/client/subject/v1", bytes, size, err);
}

psi_status psi_identify_by_certificate(const SSL *ssl, psi_identity *out, bool all_authorities,
                                       psi_error *err) {
    *out = (psi_identity){0};
    const X509 *own = SSL_get0_peer_certificate(ssl);
    if (!own) return PSI_OK;
    if (!SSL_is_server(ssl)) return hash_name(&out->name, own, err);

    /* The chain starts at the client's own. Above the first that is trusted, it may go on with any
     * that the client chose to send. */
    const STACK_OF(X509) *chain = SSL_get0_verified_chain(ssl);
    int at = 0;
    while (at < sk_X509_num(chain) && !is_trusted(ssl, sk_X509_value(chain, at))) at++;
    PSI_TRY(PSI_OPENSSL(at < sk_X509_num(chain), "find a certificate's signer", err));
    if (at > 0 &&
        (all_authorities || has_signed(sk_X509_value(chain, at), SSL_get_certificate(ssl))))
        at--;
    out->of_signer = at > 0;
    return hash_name(&out->name, sk_X509_value(chain, at), err);
}
