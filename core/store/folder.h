/* The folder of a store. It and every file that is made in it are for their owner alone. */
#pragma once

#include "base/memory.h"

typedef struct psi_folder {
    const char *path; /* as the user gave it */
    int descriptor;
} psi_folder;

/* A folder that cannot be found or made is PSI_ERR_INPUT. */
PSI_MUST_USE psi_status psi_folder_open(psi_folder **out, psi_arena *arena, const char *path,
                                        bool create, psi_error *err);

/* Fails, with both amounts, unless the disk has this many bytes free. */
PSI_MUST_USE psi_status psi_folder_require_space(const psi_folder *folder, uint64_t bytes,
                                                 psi_error *err);

/* Makes a file that must not exist yet, and opens it for writing. The caller closes it. */
PSI_MUST_USE psi_status psi_folder_create(const psi_folder *folder, int *descriptor,
                                          const char *file, psi_error *err);
/* Puts the folder's list of names on the disk. */
PSI_MUST_USE psi_status psi_folder_sync(const psi_folder *folder, psi_error *err);

/* Says "cannot VERB FOLDER/FILE", and gives errno as the cause. */
void psi_describe_file(psi_error *err, const char *verb, const psi_folder *folder,
                       const char *file);
#define psi_file_failed(err, verb, folder, file)                                                   \
    (psi_describe_file(err, verb, folder, file), PSI_ERR_IO)

/* Says that a file of the store is damaged, and how: "FOLDER/FILE is damaged: HOW". */
void psi_describe_damage(psi_error *err, const psi_folder *folder, const char *file,
                         const char *how);
#define psi_damaged(err, folder, file, how)                                                        \
    (psi_describe_damage(err, folder, file, how), PSI_ERR_INPUT)
