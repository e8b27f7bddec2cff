/* Bulk files: written once, checksummed by page, and mapped in windows.
 *
 * A store changes by writing a new file under a new random name, and then naming it in its ledger.
 * So a reader needs no lock, and a writer that dies leaves only a file that nothing names. */
#pragma once

#include "base/bits.h"
#include "base/bytes.h"
#include "base/pool.h"
#include "store/folder.h"

/* What a ledger holds of a file, as it lies in memory. All zero means no file. */
typedef struct psi_bulk {
    char kind[16]; /* lower-case letters that open the file's name */
    psi_block id;
    uint64_t size; /* of its contents */
} psi_bulk;

typedef struct psi_draft psi_draft;

/* Starts a file of at most this many bytes, if the disk has space for them. Releasing the arena
 * deletes a draft that was not finished. */
PSI_MUST_USE psi_status psi_draft_new(psi_draft **out, psi_arena *arena, const psi_folder *folder,
                                      const char *kind, uint64_t most, psi_error *err);
/* Before any put, and with the draft's own arena: the pool will copy and checksum a long file, and
 * a further thread write it. One that is seldom read goes past the page cache, which saves the
 * kernel a copy and pushes nothing else out. */
PSI_MUST_USE psi_status psi_draft_share(psi_draft *draft, psi_arena *arena, psi_pool *pool,
                                        bool seldom_read, psi_error *err);
psi_sink psi_draft_sink(psi_draft *draft);
/* On success the file and its name are on the disk. */
PSI_MUST_USE psi_status psi_draft_finish(psi_draft *draft, psi_bulk *out, psi_error *err);

/* The view is for one thread at a time, and outlives the file's name. It checks a page before it
 * first shows it, and the contents start on a page boundary. No file gives a view of no bytes.
 * As with any mapping, cutting off a page that a view has already shown can raise SIGBUS. */
PSI_MUST_USE psi_status psi_bulk_open(psi_view *out, psi_arena *arena, const psi_folder *folder,
                                      const psi_bulk *file, psi_error *err);
/* Checks every page of a stretch of any length. */
PSI_MUST_USE psi_status psi_bulk_check(psi_view view, uint64_t offset, uint64_t size,
                                       psi_error *err);

/* Deletes the folder's other bulk files, and touches nothing else. The caller holds its lock, as
 * must the writer of every draft until a ledger names it. */
void psi_bulk_sweep(const psi_folder *folder, const psi_bulk *keep, size_t count);
/* Whether the folder holds a bulk file that is not among these, and whether it lacks one that is.
 */
bool psi_bulk_any_other(const psi_folder *folder, const psi_bulk *files, size_t count);
bool psi_bulk_any_missing(const psi_folder *folder, const psi_bulk *files, size_t count);
/* Whether the folder holds any bulk file, finished or not. */
PSI_MUST_USE psi_status psi_bulk_any(bool *out, const psi_folder *folder, psi_error *err);
