/* The first message each way, and what the parties conclude from the two. */
#ifndef PSI_SESSION_HANDSHAKE_H
#define PSI_SESSION_HANDSHAKE_H

#include "session/config.h"

typedef enum psi_role { PSI_SERVER, PSI_CLIENT } psi_role;
extern const char *const psi_role_names[2];

/* Sent as it lies in memory. Names are padded with at least one NUL. */
typedef struct psi_hello {
    char role[PSI_NAME_SIZE];
    char protocol[PSI_NAME_SIZE]; /* a client may leave it empty */
    char operation[PSI_NAME_SIZE], item_kind[PSI_NAME_SIZE];
    uint64_t set_size;
    psi_link link;
    psi_setting settings[PSI_MAX_OPTIONS]; /* all of the server's; those the client insists on */
    uint8_t nonce[32];
} psi_hello;
_Static_assert(sizeof(psi_hello) == 320, "a hello has the same layout on every target");

typedef struct psi_agreement {
    const psi_protocol *protocol;
    double options[PSI_MAX_OPTIONS];
    uint64_t sizes[2]; /* by role */
    psi_link link;
} psi_agreement;

/* Both parties speak at once, and both check the same two hellos, so a mismatch gets the same error
 * on each side. Sets party->run_id. */
PSI_MUST_USE psi_status psi_handshake(psi_party *party, psi_agreement *out, psi_role role,
                                      uint64_t set_size, const psi_config *cfg, psi_error *err);

#endif
