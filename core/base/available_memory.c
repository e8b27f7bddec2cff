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

/* Only anonymous memory counts as used, as the kernel drops cached files before it kills. */
static const struct hierarchy {
    const char *controller, *mount, *limit, *used;
} hierarchies[] = {
    {"::", "/sys/fs/cgroup", "memory.max", "anon "},
    {":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss "},
};

/* Every ancestor's limit holds too. A container may see only the last of them, at the mount. */
static uint64_t left_in_group(const char *root, const struct hierarchy *h, const char *group) {
    char folder[PATH_SIZE];
    uint64_t least = UINT64_MAX;
    const int length = (int)strcspn(group, "\n");
    if (snprintf(folder, sizeof folder, "%s%s%.*s", root, h->mount, length, group) >= PATH_SIZE ||
        strstr(group, "/.."))
        return least;
    for (char *below = folder + strlen(root) + strlen(h->mount);;) {
        const uint64_t limit = read_number(folder, h->limit, "", UINT64_MAX);
        if (limit < UINT64_C(1) << 60) /* the first version writes "none" as a huge number */
            least = psi_min(least, left_of(limit, read_number(folder, "memory.stat", h->used, 0)));
        char *slash = strrchr(below, '/');
        if (!slash) return least;
        *slash = 0;
    }
}

static uint64_t left_in_groups(const char *root) {
    FILE *file = open_in(root, "proc/self/cgroup");
    uint64_t least = UINT64_MAX;
    if (!file) return least;
    for (char line[PATH_SIZE]; fgets(line, sizeof line, file);) {
        const char *rest = line + strcspn(line, ":");
        for (const struct hierarchy *h = hierarchies; h < hierarchies + PSI_COUNT(hierarchies); h++)
            if (strncmp(rest, h->controller, strlen(h->controller)) == 0)
                least = psi_min(least, left_in_group(root, h, rest + strlen(h->controller)));
    }
    (void)fclose(file);
    return least;
}

psi_available_memory psi_available_shared_memory(const char *root) {
    const psi_available_memory machine = {
        read_number(root, "proc/meminfo", "MemAvailable:", UINT64_MAX),
        "available on this machine"};
    psi_available_memory available =
        tighter(machine, (psi_available_memory){left_in_groups(root), "within the cgroup's limit"});
    if (available.bytes < UINT64_MAX)
        available.bytes += read_number(root, "proc/meminfo", "SwapFree:", 0);
    return available;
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
