#pragma once

#include "accel/bignum/table.h"

/* The rsa_private kernel, eight at a time. It needs PSI_CPU_IFMA, and leaves secrets in
 * some 70 KiB of stack. */
void psi_rsa_private_ifma(psi_big *out, const psi_big *in, const psi_rsa_primes *key, size_t n);
