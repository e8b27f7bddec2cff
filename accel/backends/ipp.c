/* Intel IPP Crypto's AES. */
#include <ippcp.h>

#include "accel/registry.h"

/* IPP tells its context's size only at run time; set_key checks that this is enough. */
struct schedule {
    _Alignas(16) unsigned char context[1024];
};

static bool set_key(void *schedule, const psi_block *key) {
    int size = 0;
    return ippsAESGetSize(&size) == ippStsNoErr && size <= (int)sizeof(struct schedule) &&
           ippsAESInit((const Ipp8u *)key, sizeof *key, schedule, size) == ippStsNoErr;
}

static bool encrypt_blocks(void *schedule, psi_block *out, const psi_block *in, size_t n) {
    enum { MAX_BLOCKS = 1 << 16 }; /* lengths are ints */
    for (size_t i = 0; i < n; i += MAX_BLOCKS) {
        const int size = (int)(psi_min(n - i, MAX_BLOCKS) * sizeof *in);
        if (ippsAESEncryptECB((const Ipp8u *)&in[i], (Ipp8u *)&out[i], size, schedule) !=
            ippStsNoErr)
            return false;
    }
    return true;
}

#define VEC_BLOCKS 1
#include "accel/symmetric/over_encrypt.h"

const char *psi_ipp_version(void) { return ippcpGetLibVersion()->Version; }

const psi_backend psi_backend_ipp = {
    .name = "ipp",
    .variant = "ippcp",
    .needs = PSI_CPU_AES, /* without it, IPP uses a software AES that we do not check */
    .symmetric = &(const psi_symmetric_kernels){.name = "ipp", .vendor = true, AES_KERNELS},
    .p256 = &psi_p256_ipp,
    .bignum = &psi_bignum_ipp,
};
