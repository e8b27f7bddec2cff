/* Profiles, of two sessions in one process and on several threads, and the counter. */
#include <sys/mman.h>
#include <unistd.h>

#include "base/counter.h"
#include "tests/two_party.h"

static two_party *played(psi_arena *arena, const char *protocol, unsigned threads, bool server,
                         bool client) {
    two_party *d = new_two_party(arena, protocol, (sizes){affordable(protocol, 2000), 16, 4}, 77);
    configure(server_of(d), "profile", server ? "yes" : "no");
    configure(client_of(d), "profile", client ? "yes" : "no");
    use_threads(d, threads, threads);
    run_and_check(d);
    return d;
}

static psi_profile whole_run(const side *s) {
    psi_profile sum = {0};
    for (size_t p = 0; p < PSI_PHASES; p++)
        psi_profile_add(&sum, &s->result->report.measures.phases[p].profile);
    return sum;
}

/* Nothing is counted twice, or in a phase that it was not part of. A microsecond is for rounding.
 */
static void check_parts_fit(const side *s) {
    for (size_t p = 0; p < PSI_PHASES; p++) {
        const uint64_t *spent = s->result->report.measures.phases[p].profile.nanoseconds;
        uint64_t parts = spent[PSI_IN_TRANSFER] + spent[PSI_IN_WAITING] + spent[PSI_IN_JOINING];
        for (size_t k = 0; k < PSI_KERNELS; k++) parts += spent[k];
        const double own = 1e9 * s->result->report.measures.phases[p].seconds;
        CHECK((double)parts <= own + (double)spent[PSI_IN_WORKERS] + 1000);
    }
    CHECK(whole_run(s).nanoseconds[PSI_IN_TRANSFER] > 0);
}

static void a_profile_changes_no_byte(void) {
    for (size_t i = 0; psi_protocol_at(i); i++) {
        PSI_SCRATCH(arena);
        two_party *plain = played(&arena, psi_protocol_at(i)->name, 1, false, false);
        two_party *timed = played(&arena, psi_protocol_at(i)->name, 3, true, true);
        for (size_t role = 0; role < 2; role++) {
            CHECK(same_bytes(span_of(plain->sides[role].tap.log),
                             span_of(timed->sides[role].tap.log)));
            CHECK(!strstr(plain->sides[role].result->record, "\"profile\""));
            CHECK(strstr(timed->sides[role].result->record, "\"profile\""));
            check_parts_fit(&timed->sides[role]);
        }
    }
}

static void each_party_counts_all_its_own_work_and_no_more(void) {
    const uint64_t ands = UINT64_C(16) * 5120;
    for (unsigned threads = 1; threads <= 3; threads += 2) {
        PSI_SCRATCH(arena);
        two_party *d = played(&arena, "gc", threads, true, true);
        const psi_profile server = whole_run(server_of(d));
        const psi_profile client = whole_run(client_of(d));
        const psi_profile *setup = &server_of(d)->result->report.measures.phases[PSI_SETUP].profile;
        CHECK(server.units[PSI_KERNEL_garble] == ands && server.units[PSI_KERNEL_evaluate] == 0);
        CHECK(client.units[PSI_KERNEL_evaluate] == ands && client.units[PSI_KERNEL_garble] == 0);
        CHECK(setup->units[PSI_KERNEL_aes] == server_of(d)->count);
        CHECK((server.nanoseconds[PSI_IN_WORKERS] > 0) == (threads > 1));
    }
}

static void a_party_without_a_profile_counts_nothing(void) {
    PSI_SCRATCH(arena);
    two_party *d = played(&arena, "bark", 2, true, false);
    const psi_profile client = whole_run(client_of(d));
    CHECK(memcmp(&client, &(psi_profile){0}, sizeof client) == 0);
    CHECK(whole_run(server_of(d)).units[PSI_KERNEL_row_hash] > 0);
    CHECK(psi_thread_meter == NULL);
}

/* A sanitizer's shadow of the pages adds faults of its own. */
static void a_counter_counts_each_lap_alone(void) {
    enum { PAGES = 200 };
    PSI_SCRATCH(arena);
    psi_counter *faults;
    psi_error err;
    if (psi_counter_new(&faults, &arena, PSI_PAGE_FAULTS, &err) != PSI_OK) {
        SKIP("the counter", err.message);
        return;
    }
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *fresh =
        mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(fresh != MAP_FAILED);
    (void)madvise(fresh, PAGES * page, MADV_NOHUGEPAGE);
    (void)psi_counter_lap(faults);
    for (size_t i = 0; i < PAGES; i++) ((volatile char *)fresh)[i * page] = 1;
    const double touching = psi_counter_lap(faults);
    CHECK(touching >= PAGES && touching < 2 * PAGES);
    CHECK(psi_counter_lap(faults) < 20);
    CHECK(munmap(fresh, PAGES * page) == 0);
}

int main(void) {
    RUN(a_profile_changes_no_byte);
    RUN(each_party_counts_all_its_own_work_and_no_more);
    RUN(a_party_without_a_profile_counts_nothing);
    RUN(a_counter_counts_each_lap_alone);
    return 0;
}
