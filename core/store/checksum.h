/* XXH3-64, whose output is frozen. It finds accidents, and is no defence against a forger. */
#pragma once

#include "base/bits.h"

/* The name and the number say where the bytes belong, so bytes that have moved fail too. */
uint64_t psi_checksum(psi_block name, uint64_t number, const void *bytes, size_t size);
