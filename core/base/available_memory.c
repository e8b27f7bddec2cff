#include "base/available_memory.h"

#include <stdlib.h>
#include <sys/resource.h>

#include "base/bits.h"
#include "base/memory.h"

/* Less than this is about what the program took to start, and asking would slow such a run. */
enum { WORTH_ASKING = 16 << 20, PATH_SIZE = 1024 };

static const psi_available_memory unlimited = {UINT64_MAX, ""};

static psi_available_memory tighter(psi_available_memory a, psi_available_memory b) {
    return b.bytes < a.bytes ? b : a;
}
static uint64_t left_of(uint64_t limit, uint64_t used) { return limit - psi_min(used, limit); }

static FILE *open_in(const char *folder, const char *name) {
    char path[2 * PATH_SIZE];
    return snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path ? fopen(path, "re")
                                                                                 : NULL;
}

/* The number that follows the key at the start of a line. */
static uint64_t read_number(const char *folder, const char *name, const char *key,
                            uint64_t otherwise) {
    FILE *file = open_in(folder, name);
    if (!file) return otherwise;
    uint64_t number = otherwise;
    for (char line[256]; fgets(line, sizeof line, file);) {
        if (strncmp(line, key, strlen(key)) != 0) continue;
        char *end;
        const uint64_t found = strtoull(line + strlen(key), &end, 10);
        if (end > line + strlen(key)) number = strstr(end, "kB") ? found * 1024 : found;
        break;
    }
    (void)fclose(file);
    return number;
}

/* ---- What processes share ---- */

/* What the cgroups leave: of memory, of swap, and of the two together. */
typedef struct allowance {
    uint64_t memory, swap, both;
} allowance;

static void limit_to(uint64_t *left, const char *folder, const char *name, uint64_t used) {
    const uint64_t limit = read_number(folder, name, "", UINT64_MAX);
    /* The first version writes "none" as a huge number. */
    if (limit < UINT64_C(1) << 60) *left = psi_min(*left, left_of(limit, used));
}

static uint64_t statistic(const char *folder, const char *key) {
    return read_number(folder, "memory.stat", key, 0);
}

/* The kernel drops cached files before it kills. It cannot drop anonymous memory, nor shared memory
 * and the files of a tmpfs, although it counts those among the cache. */
static void read_version_2(allowance *left, const char *folder) {
    limit_to(&left->memory, folder, "memory.max",
             statistic(folder, "anon ") + statistic(folder, "shmem "));
    limit_to(&left->swap, folder, "memory.swap.max",
             read_number(folder, "memory.swap.current", "", 0));
}

static void read_version_1(allowance *left, const char *folder) {
    const uint64_t used = statistic(folder, "total_rss ") + statistic(folder, "total_shmem ");
    limit_to(&left->memory, folder, "memory.limit_in_bytes", used);
    limit_to(&left->both, folder, "memory.memsw.limit_in_bytes",
             used + statistic(folder, "total_swap "));
    /* A group with no swappiness does not swap at its limit. */
    if (read_number(folder, "memory.swappiness", "", 1) == 0)
        limit_to(&left->both, folder, "memory.limit_in_bytes", used);
}

static const struct hierarchy {
    const char *controller, *mount;
    void (*read)(allowance *left, const char *folder);
} hierarchies[] = {
    {"::", "/sys/fs/cgroup", read_version_2},
    {":memory:", "/sys/fs/cgroup/memory", read_version_1},
};

/* Every ancestor's limit holds too. A container may see only the last of them, at the mount. */
static void read_group(allowance *left, const char *root, const struct hierarchy *h,
                       const char *group) {
    char folder[PATH_SIZE];
    const int length = (int)strcspn(group, "\n");
    if (snprintf(folder, sizeof folder, "%s%s%.*s", root, h->mount, length, group) >= PATH_SIZE ||
        strstr(group, "/.."))
        return;
    for (char *below = folder + strlen(root) + strlen(h->mount);;) {
        h->read(left, folder);
        char *slash = strrchr(below, '/');
        if (!slash) return;
        *slash = 0;
    }
}

static allowance left_in_groups(const char *root) {
    FILE *file = open_in(root, "proc/self/cgroup");
    allowance left = {UINT64_MAX, UINT64_MAX, UINT64_MAX};
    if (!file) return left;
    for (char line[PATH_SIZE]; fgets(line, sizeof line, file);) {
        const char *rest = line + strcspn(line, ":");
        for (const struct hierarchy *h = hierarchies; h < hierarchies + PSI_COUNT(hierarchies); h++)
            if (strncmp(rest, h->controller, strlen(h->controller)) == 0)
                read_group(&left, root, h, rest + strlen(h->controller));
    }
    (void)fclose(file);
    return left;
}

static uint64_t with_swap(uint64_t memory, uint64_t swap) {
    return memory + psi_min(swap, UINT64_MAX - memory);
}

psi_available_memory psi_available_shared_memory(const char *root) {
    const uint64_t memory = read_number(root, "proc/meminfo", "MemAvailable:", UINT64_MAX);
    const uint64_t swap = read_number(root, "proc/meminfo", "SwapFree:", 0);
    const allowance left = left_in_groups(root);
    const uint64_t in_groups = with_swap(psi_min(memory, left.memory), psi_min(swap, left.swap));
    return tighter(
        (psi_available_memory){with_swap(memory, swap), "available on this machine"},
        (psi_available_memory){psi_min(in_groups, left.both), "within the cgroup's limit"});
}

/* ---- What each process has to itself ---- */

static psi_available_memory available_address_space(void) {
    struct rlimit limit;
    psi_available_memory available = unlimited;
    if (sizeof(void *) == 4)
        available = (psi_available_memory){left_of(UINT32_MAX, psi_held_memory()),
                                           "in a 32-bit address space"};
    if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return available;
    const uint64_t mapped = read_number("", "proc/self/status", "VmSize:", 0);
    return tighter(available, (psi_available_memory){left_of(limit.rlim_cur, mapped),
                                                     "within the address-space limit (ulimit -v)"});
}

psi_size_text psi_format_size(uint64_t bytes) {
    psi_size_text amount;
    const bool large = bytes >= UINT64_C(10) << 30;
    (void)snprintf(amount.text, sizeof amount.text, "%.1f %s",
                   (double)bytes / (large ? 0x1p30 : 0x1p20), large ? "GiB" : "MiB");
    return amount;
}

static psi_status require(const char *who_needs, uint64_t bytes, psi_available_memory available,
                          psi_error *err) {
    if (bytes <= available.bytes) return PSI_OK;
    return psi_fail(err, PSI_ERR_MEMORY, "out of memory: %s at least %s, and there is %s %s",
                    who_needs, psi_format_size(bytes).text, psi_format_size(available.bytes).text,
                    available.where);
}

psi_status psi_require_memory(const char *who_needs, uint64_t bytes, psi_error *err) {
    psi_available_memory available = {psi_memory_within_cap(), "within max-memory"};
    if (bytes >= WORTH_ASKING)
        available =
            tighter(available, tighter(available_address_space(), psi_available_shared_memory("")));
    return require(who_needs, bytes, available, err);
}

psi_status psi_require_shared_memory(const char *who_needs, uint64_t bytes, psi_error *err) {
    return require(who_needs, bytes,
                   bytes >= WORTH_ASKING ? psi_available_shared_memory("") : unlimited, err);
}
