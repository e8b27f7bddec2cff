#include "net/tls.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <poll.h>
#include <pthread.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/hash.h"
#include "net/pair_key.h"

struct psi_tls {
    SSL_CTX *context;
    SSL *ssl;
    const psi_tls_options *options;
    const char *peer; /* "server" or "client" */
    psi_stream below;
    bool secured; /* the handshake is over */
    psi_error failure;
    psi_pair_key pair_key;
};

static bool is_paired(const psi_tls *tls) { return tls->options->pair_key[0]; }

/* ---- Certificates ---- */

static psi_status require_file(bool ok, const char *option, const char *path, psi_error *err) {
    if (ok) return PSI_OK;
    const unsigned long code = ERR_get_error();
    const char *reason =
        ERR_SYSTEM_ERROR(code) ? strerror(ERR_GET_REASON(code)) : ERR_reason_error_string(code);
    ERR_clear_error();
    return psi_fail(err, PSI_ERR_USAGE, "cannot use %s as %s: %s", path, option,
                    reason ? reason : "not a PEM file");
}

static psi_status check_options(const psi_tls_options *o, bool at_server, psi_error *err) {
    const char *const paths[] = {o->pair_key, o->cert, o->key, o->ca};
    struct stat about;
    for (size_t i = 0; i < PSI_COUNT(paths); i++)
        if (strcmp(paths[i], "system") != 0 && stat(paths[i], &about) == 0 &&
            !S_ISREG(about.st_mode))
            return psi_fail(err, PSI_ERR_USAGE,
                            "%s must be a regular file, as TLS reads it for each connection",
                            paths[i]);
    if (o->pair_key[0] && psi_tls_uses_certificates(o))
        return psi_fail(err, PSI_ERR_USAGE,
                        "pair-key takes the place of certificates, and of all their options");
    if (o->pair_key[0]) return PSI_OK;
    if (!o->cert[0] != !o->key[0] || (at_server && !o->cert[0]))
        return psi_fail(err, PSI_ERR_USAGE, "TLS needs both tls-cert and tls-key here");
    if (at_server && o->name[0])
        return psi_fail(err, PSI_ERR_USAGE, "tls-name does not apply to a server");
    if (o->clients && (!at_server || !o->ca[0]))
        return psi_fail(err, PSI_ERR_USAGE, "tls-clients applies only to a server with a tls-ca");
    if (o->all_authorities && (!at_server || !o->ca[0]))
        return psi_fail(err, PSI_ERR_USAGE,
                        "budget-per-subject applies only to a server with a tls-ca");
    if (at_server && strcmp(o->ca, "system") == 0)
        return psi_fail(err, PSI_ERR_USAGE,
                        "a server's tls-ca must be a file: anyone can get a public certificate");
    if (!at_server && !o->ca[0])
        return psi_fail(err, PSI_ERR_USAGE,
                        "a client needs tls-ca to check the server: a PEM file, or 'system'");
    return PSI_OK;
}

static psi_status load_files(SSL_CTX *context, const psi_tls_options *o, psi_error *err) {
    if (o->cert[0]) {
        /* With an empty passphrase an encrypted key is an error, and not a prompt in a daemon. */
        SSL_CTX_set_default_passwd_cb_userdata(context, "");
        PSI_TRY(require_file(SSL_CTX_use_certificate_chain_file(context, o->cert) == 1, "tls-cert",
                             o->cert, err));
        PSI_TRY(require_file(SSL_CTX_use_PrivateKey_file(context, o->key, SSL_FILETYPE_PEM) == 1 &&
                                 SSL_CTX_check_private_key(context) == 1,
                             "tls-key", o->key, err));
    }
    if (!o->ca[0]) return PSI_OK;
    const int insist = o->clients == PSI_TLS_OPTIONAL ? 0 : SSL_VERIFY_FAIL_IF_NO_PEER_CERT;
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER | insist, NULL);
    /* The authority that was named is trusted for itself, even if another has signed it. */
    (void)X509_VERIFY_PARAM_set_flags(SSL_CTX_get0_param(context), X509_V_FLAG_PARTIAL_CHAIN);
    const int loaded = strcmp(o->ca, "system") == 0 ? SSL_CTX_set_default_verify_paths(context)
                                                    : SSL_CTX_load_verify_file(context, o->ca);
    return require_file(loaded == 1, "tls-ca", o->ca, err);
}

/* ---- A pair key, as an external PSK with ECDHE (RFC 8446, psk_dhe_ke) ---- */

/* All keys go by one name, so that the clear text tells no pair from another. */
static const unsigned char psk_name[] = "psilab pair key 1";
enum { PSK_NAME_SIZE = sizeof psk_name - 1 };

/* OpenSSL takes the session over. Its cipher stands for SHA-256, which both of our suites use. */
static int new_psk_session(SSL *ssl, SSL_SESSION **out) {
    const psi_tls *tls = SSL_get_app_data(ssl);
    const SSL_CIPHER *cipher = SSL_CIPHER_find(ssl, (const unsigned char *)"\x13\x01");
    SSL_SESSION *session = SSL_SESSION_new();
    if (session && cipher &&
        SSL_SESSION_set1_master_key(session, tls->pair_key.bytes, sizeof tls->pair_key) &&
        SSL_SESSION_set_cipher(session, cipher) &&
        SSL_SESSION_set_protocol_version(session, TLS1_3_VERSION)) {
        *out = session;
        return 1;
    }
    SSL_SESSION_free(session);
    return 0;
}

static int offer_psk(SSL *ssl, const EVP_MD *digest, const unsigned char **name, size_t *size,
                     SSL_SESSION **out) {
    (void)digest;
    *name = psk_name;
    *size = PSK_NAME_SIZE;
    return new_psk_session(ssl, out);
}

/* A server with certificates has this too, so that it can say what the client's mistake is. */
static int find_psk(SSL *ssl, const unsigned char *name, size_t size, SSL_SESSION **out) {
    psi_tls *tls = SSL_get_app_data(ssl);
    *out = NULL;
    if (size != PSK_NAME_SIZE || memcmp(name, psk_name, size) != 0) return 1;
    if (is_paired(tls)) return new_psk_session(ssl, out);
    psi_describe(&tls->failure, PSI_ERR_PEER,
                 "the client has a --pair-key, and this server uses TLS certificates");
    return 0;
}

/* A handshake cannot go on without the key: the server has no certificate, and the client trusts
 * none. */
static psi_status load_pair_key(psi_tls *tls, bool at_server, psi_error *err) {
    SSL_CTX *context = tls->context;
    PSI_TRY(psi_pair_key_read(&tls->pair_key, tls->options->pair_key, err));
    if (!at_server) {
        SSL_CTX_set_psk_use_session_callback(context, offer_psk);
        SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    }
    (void)SSL_CTX_clear_options(context, SSL_OP_ALLOW_NO_DHE_KEX); /* openssl.cnf may set it */
    return PSI_OPENSSL(
        SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256:TLS_CHACHA20_POLY1305_SHA256") &&
            SSL_CTX_set1_groups_list(context, "X25519:P-256"),
        "set up TLS 1.3", err);
}

/* ---- Either ---- */

static void release(void *object) {
    const psi_tls *tls = object;
    SSL_free(tls->ssl);
    SSL_CTX_free(tls->context);
}

psi_status psi_tls_new(psi_tls **out, psi_arena *arena, const psi_tls_options *options,
                       bool at_server, psi_error *err) {
    psi_tls *tls;
    PSI_TRY(check_options(options, at_server, err));
    PSI_TRY(PSI_NEW(arena, tls, 1, err));
    PSI_TRY(psi_defer(arena, release, tls, err));
    tls->options = options;
    tls->peer = at_server ? "client" : "server";

    ERR_clear_error();
    SSL_CTX *context = tls->context = SSL_CTX_new(TLS_method());
    PSI_TRY(PSI_OPENSSL(context && SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION) &&
                            SSL_CTX_set_num_tickets(context, 0),
                        "set up TLS 1.3", err));
    /* Every message's length is known, so the channel notices a cut without TLS's help. */
    (void)SSL_CTX_set_options(context, SSL_OP_IGNORE_UNEXPECTED_EOF);
    (void)SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE);
    if (at_server) SSL_CTX_set_psk_find_session_callback(context, find_psk);
    PSI_TRY(is_paired(tls) ? load_pair_key(tls, at_server, err)
                           : load_files(context, options, err));

    tls->ssl = SSL_new(context);
    PSI_TRY(PSI_OPENSSL(tls->ssl && SSL_set_app_data(tls->ssl, tls), "set up TLS 1.3", err));
    if (at_server)
        SSL_set_accept_state(tls->ssl);
    else
        SSL_set_connect_state(tls->ssl);
    *out = tls;
    return PSI_OK;
}

/* ---- The stream below, as a BIO ---- */

static int bio_result(BIO *bio, ssize_t moved, int direction) {
    BIO_clear_retry_flags(bio);
    if (moved == 0) BIO_set_flags(bio, BIO_FLAGS_IN_EOF);
    if (moved < 0 && (errno == EAGAIN || errno == EINTR))
        BIO_set_flags(bio, BIO_FLAGS_SHOULD_RETRY | direction);
    return (int)moved;
}

static int bio_read(BIO *bio, char *out, int size) {
    const psi_stream *below = BIO_get_data(bio);
    return bio_result(bio, below->read(below->context, out, (size_t)size), BIO_FLAGS_READ);
}

static int bio_write(BIO *bio, const char *bytes, int size) {
    const psi_stream *below = BIO_get_data(bio);
    const struct iovec part = {(char *)bytes, (size_t)size};
    return bio_result(bio, below->write(below->context, &part, 1), BIO_FLAGS_WRITE);
}

static long bio_control(BIO *bio, int command, long number, void *pointer) {
    (void)number;
    (void)pointer;
    return command == BIO_CTRL_FLUSH ||
           (command == BIO_CTRL_EOF && BIO_test_flags(bio, BIO_FLAGS_IN_EOF));
}

static BIO_METHOD *bio_method;

static void make_bio_method(void) {
    BIO_METHOD *made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "psilab");
    if (made && BIO_meth_set_read(made, bio_read) && BIO_meth_set_write(made, bio_write) &&
        BIO_meth_set_ctrl(made, bio_control))
        bio_method = made;
    else
        BIO_meth_free(made);
}

/* ---- The secured stream ---- */

/* OpenSSL says nothing to such a peer. An alert, as long as a preamble, lets it name the cause. */
static void refuse_plain_peer(psi_tls *tls) {
    char alert[8] = "\x15\x03\x03\x00\x02\x02\x46";
    (void)tls->below.write(tls->below.context, &(struct iovec){alert, sizeof alert}, 1);
    psi_describe(&tls->failure, PSI_ERR_PEER, "the %s does not use TLS%s", tls->peer,
                 is_paired(tls) ? ": both parties need the same --pair-key" : "");
}

static void note_failure(psi_tls *tls) {
    const long verdict = SSL_get_verify_result(tls->ssl);
    const unsigned long code = ERR_get_error();
    const char *reason = ERR_reason_error_string(code);
    if (tls->failure.status != PSI_OK) return;
    const bool shaking_hands = !tls->secured;
    if (shaking_hands && ERR_GET_REASON(code) == SSL_R_WRONG_VERSION_NUMBER)
        refuse_plain_peer(tls);
    else if (shaking_hands && is_paired(tls))
        psi_describe(&tls->failure, PSI_ERR_PEER,
                     "the %s has another --pair-key, or none (TLS: %s)", tls->peer,
                     reason ? reason : "no reason given");
    else if (verdict != X509_V_OK && !is_paired(tls))
        psi_describe(&tls->failure, PSI_ERR_PEER, "the %s's TLS certificate is refused: %s",
                     tls->peer, X509_verify_cert_error_string(verdict));
    else if (ERR_GET_REASON(code) == SSL_R_SSLV3_ALERT_HANDSHAKE_FAILURE &&
             !SSL_is_server(tls->ssl))
        psi_describe(&tls->failure, PSI_ERR_PEER,
                     "the server refused the TLS handshake, as it does if it has a --pair-key");
    else
        psi_describe(&tls->failure, PSI_ERR_PEER, "TLS with the %s failed: %s", tls->peer,
                     reason ? reason : "no reason given");
}

/* Turns the result of an SSL call that moved nothing into that of read or write. */
static ssize_t as_posix(psi_tls *tls, int result) {
    int cause = errno;
    const int kind = SSL_get_error(tls->ssl, result);
    if (kind == SSL_ERROR_WANT_READ || kind == SSL_ERROR_WANT_WRITE)
        cause = EAGAIN;
    else if (kind == SSL_ERROR_SSL)
        cause = EPROTO;
    else if (cause == 0 || cause == EAGAIN || cause == EINTR)
        cause = ECONNRESET;
    if (kind == SSL_ERROR_SSL) note_failure(tls);
    ERR_clear_error();
    errno = cause;
    return -1;
}

static ssize_t tls_read(void *context, void *out, size_t size) {
    psi_tls *tls = context;
    size_t got;
    ERR_clear_error();
    if (SSL_read_ex(tls->ssl, out, size, &got)) return (ssize_t)got;
    return SSL_get_error(tls->ssl, 0) == SSL_ERROR_ZERO_RETURN ? 0 : as_posix(tls, 0);
}

/* OpenSSL wants a write that would block tried again with the same bytes, as the wire does. */
static ssize_t tls_write(void *context, const struct iovec *parts, int count) {
    psi_tls *tls = context;
    size_t total = 0;
    ERR_clear_error();
    for (const struct iovec *part = parts; part < parts + count; part++) {
        for (size_t done = 0, put = 0; done < part->iov_len; done += put, total += put) {
            if (SSL_write_ex(tls->ssl, (char *)part->iov_base + done, part->iov_len - done, &put))
                continue;
            const ssize_t failed = as_posix(tls, 0);
            return total > 0 && errno == EAGAIN ? (ssize_t)total : failed;
        }
    }
    return (ssize_t)total;
}

static void tls_wait(void *context, short events, double seconds) {
    const psi_tls *tls = context;
    if (!(events & POLLIN) || SSL_pending(tls->ssl) == 0)
        tls->below.wait(tls->below.context, events, seconds);
}

static void tls_finish(void *context) {
    const psi_tls *tls = context;
    if (tls->failure.status == PSI_OK) (void)SSL_shutdown(tls->ssl);
    ERR_clear_error();
    tls->below.finish(tls->below.context);
}

/* A numeric host must be among the certificate's addresses, and any other among its names. */
static bool expect_host(SSL *ssl, const char *host) {
    if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), host)) return true;
    SSL_set_hostflags(ssl,
                      X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS | X509_CHECK_FLAG_NEVER_CHECK_SUBJECT);
    const bool exact =
        host[0] && host[0] != '.'; /* OpenSSL reads a leading dot as any name below */
    return exact && SSL_set1_host(ssl, host) && SSL_set_tlsext_host_name(ssl, host);
}

static psi_status shake_hands(psi_tls *tls, double timeout, psi_error *err) {
    for (const double deadline = psi_now() + timeout; psi_now() < deadline;) {
        ERR_clear_error();
        const int result = SSL_do_handshake(tls->ssl);
        if (result == 1) return PSI_OK;
        (void)as_posix(tls, result);
        if (errno != EAGAIN) {
            psi_describe(err, PSI_ERR_IO, "the %s closed the connection during the TLS handshake",
                         tls->peer);
            psi_tls_explain(tls, err);
            return err->status;
        }
        tls->below.wait(tls->below.context, SSL_want_read(tls->ssl) ? POLLIN : POLLOUT,
                        deadline - psi_now());
    }
    return psi_fail(err, PSI_ERR_TIMEOUT, "timed out: the %s finished no TLS handshake in %g s",
                    tls->peer, timeout);
}

psi_status psi_tls_secure(psi_tls *tls, psi_stream *stream, const char *host, double timeout,
                          psi_error *err) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_bio_method);
    BIO *bio = bio_method ? BIO_new(bio_method) : NULL;
    PSI_TRY(PSI_OPENSSL(bio, "set up TLS 1.3", err));
    tls->below = *stream;
    BIO_set_data(bio, &tls->below);
    BIO_set_init(bio, 1);
    SSL_set_bio(tls->ssl, bio, bio);

    const char *name = tls->options->name[0] ? tls->options->name : host;
    const bool checks_name = !SSL_is_server(tls->ssl) && !is_paired(tls);
    if (checks_name && !name[0])
        return psi_fail(err, PSI_ERR_USAGE, "this connection has no host, so TLS needs tls-name");
    if (checks_name && !expect_host(tls->ssl, name))
        return psi_fail(err, PSI_ERR_USAGE, "'%s' is no name for a TLS certificate", name);
    PSI_TRY(shake_hands(tls, timeout, err));
    /* OpenSSL counts a handshake with a PSK as a resumption. */
    if (is_paired(tls) && !SSL_session_reused(tls->ssl))
        return psi_fail(err, PSI_ERR_PEER, "the %s did not use the --pair-key", tls->peer);
    tls->secured = true;
    *stream = (psi_stream){tls_read, tls_write, tls_wait, tls_finish, tls};
    return PSI_OK;
}

psi_status psi_tls_identify(const psi_tls *tls, psi_identity *out, psi_error *err) {
    if (!is_paired(tls))
        return psi_identify_by_certificate(tls->ssl, out, tls->options->all_authorities, err);
    *out = (psi_identity){0};
    return psi_hash(&out->name, sizeof out->name, "psilab/client/pair-key/v1", &tls->pair_key,
                    sizeof tls->pair_key, err);
}

void psi_tls_explain(const psi_tls *tls, psi_error *err) {
    if (tls->failure.status != PSI_OK) *err = tls->failure;
}
