#include "store/counter_memory.h"

#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ROWS = 1 << 18, SIZE = ROWS * sizeof(psi_counter_row), FIRST_KEY = 0x70736931 };
_Static_assert(ATOMIC_LLONG_LOCK_FREE == 2, "a lock in one process would not stop another");

/* A segment that someone else made, or could write, is left alone. */
static void *attach_segment(void) {
#ifdef __ANDROID__
    return MAP_FAILED; /* it kills a process that asks */
#else
    const uid_t user = geteuid();
    const unsigned mode = S_IRUSR | S_IWUSR;
    struct shmid_ds facts;
    const int id = shmget((key_t)(FIRST_KEY + user), SIZE, (int)(IPC_CREAT | mode));
    if (id < 0 || shmctl(id, IPC_STAT, &facts) != 0 || facts.shm_perm.cuid != user ||
        facts.shm_perm.uid != user || (facts.shm_perm.mode & ACCESSPERMS) != mode ||
        facts.shm_segsz != SIZE)
        return MAP_FAILED;
    return shmat(id, NULL, 0); /* which fails with the same value */
#endif
}

psi_status psi_counter_memory(psi_counter_row **rows, size_t *count, psi_error *err) {
    static _Atomic(psi_counter_row *) mapped;
    *count = ROWS;
    *rows = atomic_load(&mapped);
    if (*rows) return PSI_OK;
    void *memory = attach_segment();
    /* Shared, as a fork with a copy of its own could spend each slot again. */
    if (memory == MAP_FAILED)
        memory = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return psi_fail(err, PSI_ERR_MEMORY, "out of memory");
    if (atomic_compare_exchange_strong(&mapped, rows, memory))
        *rows = memory;
    else
        (void)munmap(memory, SIZE);
    return PSI_OK;
}
