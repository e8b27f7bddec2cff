/* What the writer and the reader of a bulk file agree on. See docs/formats.md. */
#pragma once

#include "store/bulk.h"
#include "store/checksum.h"

enum { PSI_PAGE = 4096, PSI_BULK_VERSION = 1 };

typedef struct psi_bulk_header {
    char magic[8];
    uint64_t version;
    psi_bulk file;
    uint8_t zeros[PSI_PAGE - 24 - sizeof(psi_bulk)];
    uint64_t checksum;
} psi_bulk_header;
_Static_assert(sizeof(psi_bulk) == 40 && sizeof(psi_bulk_header) == PSI_PAGE, "no padding");

psi_bulk_header psi_bulk_header_of(const psi_bulk *file);

typedef struct psi_bulk_name {
    char text[15 + 1 + 32 + 1];
} psi_bulk_name;
psi_bulk_name psi_bulk_name_of(const psi_bulk *file);
bool psi_is_bulk_name(const char *name);

/* These take the size of the contents. */
static inline uint64_t psi_bulk_pages(uint64_t size) {
    return size / PSI_PAGE + (size % PSI_PAGE != 0);
}
static inline uint64_t psi_bulk_table_start(uint64_t size) {
    return PSI_PAGE + PSI_PAGE * psi_bulk_pages(size);
}
static inline uint64_t psi_bulk_length(uint64_t size) {
    return psi_bulk_table_start(size) + sizeof(uint64_t) * psi_bulk_pages(size);
}
