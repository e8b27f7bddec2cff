/* The counters in the machine's memory: whatever goes wrong, no slot is given out twice. */
#include "store/slot_counter.h"

#include <sched.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/check.h"

enum { COUNT = 2000, NO_NAMESPACE = 77 };
static psi_error err;

static psi_seed new_counter(void) {
    psi_seed seed;
    CHECK_OK(psi_random(&psi_os_random, &seed, sizeof seed, &err));
    CHECK_OK(psi_slot_counter_create(&seed, &err));
    return seed;
}

static psi_slot_counter find(const psi_seed *seed) {
    psi_slot_counter counter;
    CHECK_OK(psi_slot_counter_find(&counter, seed, COUNT, &err));
    return counter;
}

static bool advance(psi_slot_counter counter, uint64_t spent) {
    bool done;
    CHECK_OK(psi_slot_counter_advance(&counter, &done, spent, &err));
    return done;
}

static int status_of(pid_t child) {
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status));
    return WEXITSTATUS(status);
}

static void a_counter_moves_only_from_where_it_was_found(void) {
    const psi_seed seed = new_counter();
    psi_slot_counter stale = find(&seed);
    CHECK(stale.word && stale.spent == 0 && advance(stale, 5));
    CHECK(!advance(stale, 3) && !psi_slot_counter_remove(&stale));
    psi_slot_counter current = find(&seed);
    CHECK(current.spent == 5 && psi_slot_counter_remove(&current) && !find(&seed).word);
}

static void an_altered_or_foreign_word_is_no_counter(void) {
    const psi_seed seed = new_counter();
    const psi_seed other_seed = new_counter();
    CHECK(advance(find(&seed), 7));
    psi_slot_counter counter = find(&seed);
    psi_slot_counter other = find(&other_seed);
    for (unsigned bit = 0; bit < 64; bit++) {
        *counter.word = counter.seen ^ 1ULL << bit;
        CHECK(!find(&seed).word);
    }
    *counter.word = other.seen;
    CHECK(!find(&seed).word);
    *counter.word = counter.seen;
    CHECK(psi_slot_counter_remove(&counter) && psi_slot_counter_remove(&other));
}

static void processes_that_race_take_each_slot_once(void) {
    atomic_uint *taken = mmap(NULL, COUNT * sizeof *taken, PROT_READ | PROT_WRITE,
                              MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(taken != MAP_FAILED);
    const psi_seed seed = new_counter();
    const pid_t child = fork();
    for (psi_slot_counter c = find(&seed); c.word; c = find(&seed))
        if (c.spent + 1 < COUNT ? advance(c, c.spent + 1) : psi_slot_counter_remove(&c))
            taken[c.spent]++;
    if (child == 0) _exit(0);
    CHECK(status_of(child) == 0);
    for (size_t i = 0; i < COUNT; i++) CHECK(taken[i] == 1);
    CHECK(munmap(taken, COUNT * sizeof *taken) == 0);
}

/* The first segment of a new namespace has the id 0. */
static void count_beside_a_segment_with_mode(unsigned short mode) {
    struct shmid_ds facts;
    if (unshare(CLONE_NEWUSER | CLONE_NEWIPC) != 0) _exit(NO_NAMESPACE);
    const pid_t maker = fork();
    if (maker == 0) {
        (void)new_counter();
        _exit(0);
    }
    CHECK(status_of(maker) == 0);
    if (shmctl(0, IPC_STAT, &facts) != 0) _exit(NO_NAMESPACE);
    const int id = shmget(facts.shm_perm.__key, 0, 0);
    CHECK(shmctl(id, IPC_RMID, NULL) == 0);
    const int planted = shmget(facts.shm_perm.__key, facts.shm_segsz, IPC_CREAT | mode);
    processes_that_race_take_each_slot_once();
    CHECK(shmctl(planted, IPC_STAT, &facts) == 0 && facts.shm_nattch == (mode == 0600));
    _exit(0);
}

/* This runs first, as a process chooses its memory once. */
static void a_segment_that_others_could_write_is_not_used(void) {
    for (unsigned short mode = 0600; mode <= 0666; mode += 0066) {
        const pid_t child = fork();
        if (child == 0) count_beside_a_segment_with_mode(mode);
        const int status = status_of(child);
        CHECK(status == 0 || status == NO_NAMESPACE);
        if (status != 0) SKIP("a planted segment", "it needs an IPC namespace of its own");
    }
}

int main(void) {
    RUN(a_segment_that_others_could_write_is_not_used);
    RUN(a_counter_moves_only_from_where_it_was_found);
    RUN(an_altered_or_foreign_word_is_no_counter);
    RUN(processes_that_race_take_each_slot_once);
}
