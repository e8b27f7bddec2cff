/* Who borrows the place of a run that stalls. */
#include "session/places.h"

#include "base/clock.h"
#include "tests/check.h"

typedef struct visitor {
    psi_client client;
    psi_connection connection;
} visitor;

static void say_hello(psi_places *p, visitor *v, uint64_t memory) {
    *v = (visitor){
        {.connection = &v->connection, .moved = PTHREAD_COND_INITIALIZER, .memory = memory},
        {.socket = -1}};
    psi_places_add(p, &v->client);
    psi_places_move(p, &v->client, PSI_QUEUED);
    psi_places_review(p);
}

static void a_client_too_large_to_borrow_holds_up_no_smaller_one(void) {
    psi_places p = {.places = 1, .most_runs = 8, .most_waiting = 8, .timeout = 1000};
    visitor stalling, small, huge;
    say_hello(&p, &stalling, 1000);
    say_hello(&p, &small, 1000);
    say_hello(&p, &huge, UINT64_C(1) << 60);
    CHECK(stalling.client.stage == PSI_RUNNING && p.at[PSI_QUEUED] == 2);

    stalling.connection.watch.waiting_since = (uint64_t)((psi_now() - 1) * 1000);
    psi_places_review(&p);
    CHECK(stalling.client.stage == PSI_RUNNING);
    CHECK(small.client.stage == PSI_RUNNING);
    CHECK(huge.client.stage == PSI_QUEUED);
}

int main(void) { RUN(a_client_too_large_to_borrow_holds_up_no_smaller_one); }
