#include "session/places.h"

#include <sys/resource.h>
#include <sys/socket.h>

#include "base/available_memory.h"
#include "base/clock.h"
#include "session/allowance.h"

/* Each client has two threads, whose stacks would soon fill a 32-bit address space. */
enum {
    MOST_WAITING = sizeof(void *) > 4 ? 256 : 32,
    MOST_STALLED = MOST_WAITING / 2,
    MOST_LEAVING = 32,
    OTHER_DESCRIPTORS = 64
};

/* In seconds: how long a client keeps the server waiting before it counts as stalling, and how long
 * a flood of such clients is taken to go on. */
static const double stall = 0.5;
static const double flood = 1;

psi_places psi_places_for(const psi_config *cfg, bool stored, bool single) {
    struct rlimit files = {.rlim_cur = 1024};
    (void)getrlimit(RLIMIT_NOFILE, &files);
    const uint64_t limit = psi_min(files.rlim_cur, 1 << 20);
    const uint64_t sockets = limit - psi_min(OTHER_DESCRIPTORS + MOST_LEAVING, limit / 2);
    /* An emulated link adds a socket pair to each connection. */
    const uint64_t clients = psi_max(sockets / (psi_link_shapes(&cfg->link) ? 3 : 1), 3);
    const uint64_t waiting = psi_min(MOST_WAITING, clients / 3);
    /* A database's clients take little memory. */
    const uint64_t wanted = single ? 1 : cfg->max_clients ? cfg->max_clients : stored ? 256 : 8;
    const uint64_t runs = psi_min(wanted + MOST_STALLED, clients - waiting);
    return (psi_places){.places = (unsigned)psi_min(wanted, runs),
                        .most_runs = (unsigned)runs,
                        .most_waiting = (unsigned)waiting,
                        .single = single,
                        .timeout = cfg->timeout,
                        .hello_timeout = psi_hello_timeout(cfg)};
}

void psi_places_move(psi_places *p, psi_client *client, psi_stage stage) {
    p->at[client->stage]--;
    p->at[client->stage = stage]++;
    (void)pthread_cond_signal(&client->moved);
}

void psi_places_dismiss(psi_places *p, psi_client *client, const char *reason) {
    psi_describe(&client->dismissal, PSI_ERR_IO, "%s", reason);
    if (client->stage == PSI_QUEUED) /* so that it does not wait for the peer to close */
        (void)shutdown(client->connection->socket, SHUT_RD);
    else
        psi_connection_cancel(client->connection);
    psi_places_move(p, client, PSI_LEAVING);
}

/* For how many seconds the client has now kept the server waiting. */
static double delay_of(const psi_client *c, double now) {
    if (c->stage == PSI_GREETING) return now - c->arrived;
    const double since = c->stage == PSI_RUNNING ? psi_waiting_since(&c->connection->watch) : 0;
    return since > 0 ? now - since : 0;
}

static unsigned count_stalling(const psi_places *p, psi_stage stage, double now) {
    unsigned count = 0;
    for (const psi_client *c = p->newest; c; c = c->older)
        count += c->stage == stage && delay_of(c, now) >= stall;
    return count;
}

/* ---- Clients that have no place ---- */

static unsigned waiting(const psi_places *p) { return p->at[PSI_GREETING] + p->at[PSI_QUEUED]; }

/* One that stalls in its hello may always be dismissed, and in a flood any may. The first to go is
 * from the network with the most clients; then it stalls, or is at the fuller stage; then it is the
 * oldest. */
static psi_client *weakest_waiting(const psi_places *p, double now) {
    const psi_stage fuller = p->at[PSI_QUEUED] > p->at[PSI_GREETING] ? PSI_QUEUED : PSI_GREETING;
    psi_client *weakest = NULL;
    unsigned worst = 0;
    for (psi_client *c = p->newest; c; c = c->older) {
        const bool stalls = delay_of(c, now) >= stall;
        if (c->stage > PSI_QUEUED || !(stalls || now < p->flooded_until)) continue;
        const unsigned rank = 4 * c->from_network + 2 * stalls + (c->stage == fuller);
        if (rank < worst) continue;
        worst = rank;
        weakest = c;
    }
    return weakest;
}

void psi_places_make_room(psi_places *p) {
    psi_client *c = weakest_waiting(p, psi_now());
    if (!c) return;
    psi_places_dismiss(p, c,
                       c->stage == PSI_QUEUED
                           ? "too many clients were waiting for a place"
                           : "the client had not said hello, and gave way to a newer connection");
}

/* A crowd of real clients stays in the listener's queue, where it costs nothing. So does the next
 * client of a server that answers one. */
bool psi_places_open(const psi_places *p) {
    const double now = psi_now();
    if (p->places == 0 || p->at[PSI_LEAVING] >= MOST_LEAVING) return false;
    if (p->single && now >= p->flooded_until && count_stalling(p, PSI_GREETING, now) < waiting(p))
        return false;
    return waiting(p) < p->most_waiting || weakest_waiting(p, now);
}

void psi_places_add(psi_places *p, psi_client *client) {
    if (waiting(p) >= p->most_waiting) psi_places_make_room(p);
    client->network = client->connection->network;
    client->from_network = 1;
    client->arrived = psi_now();
    for (psi_client *c = p->newest; c; c = c->older)
        if (c->network == client->network) client->from_network = ++c->from_network;
    client->older = p->newest;
    p->newest = client;
    p->at[client->stage = PSI_GREETING]++;
}

void psi_places_remove(psi_places *p, const psi_client *client) {
    p->at[client->stage]--;
    for (psi_client **link = &p->newest; *link;) {
        psi_client *c = *link;
        c->from_network -= c->network == client->network;
        if (c == client)
            *link = c->older;
        else
            link = &c->older;
    }
}

/* ---- Places ---- */

/* From the network with the fewest clients. While runs stall, those who came before are likely to
 * stall too, and so the newest goes first. */
static psi_client *next_in_queue(const psi_places *p, bool newest_first, uint64_t most_memory) {
    psi_client *next = NULL;
    for (psi_client *c = p->newest; c; c = c->older)
        if (c->stage == PSI_QUEUED && c->memory <= most_memory &&
            (!next || c->from_network < next->from_network ||
             (c->from_network == next->from_network && !newest_first)))
            next = c;
    return next;
}

/* Of the runs that have kept the server waiting for so long, it dismisses one from the network with
 * the most clients, and the one that has stalled longest. */
static bool dismiss_stalled_run(psi_places *p, double least, double now) {
    psi_client *worst = NULL;
    for (psi_client *c = p->newest; c; c = c->older)
        if (c->stage == PSI_RUNNING && delay_of(c, now) >= least &&
            (!worst || c->from_network > worst->from_network ||
             (c->from_network == worst->from_network && delay_of(c, now) > delay_of(worst, now))))
            worst = c;
    if (worst) psi_places_dismiss(p, worst, "the client stalled, and gave way to one that waited");
    return worst;
}

/* A stalled run lends its place but keeps its memory. It is ended only if there is no other way. */
static bool can_borrow(psi_places *p, const psi_client *next, double now) {
    if (psi_require_memory("", 2 * next->memory, &(psi_error){0}) != PSI_OK) {
        if (p->at[PSI_LEAVING] == 0) (void)dismiss_stalled_run(p, p->timeout, now);
        return false;
    }
    return p->at[PSI_RUNNING] < p->most_runs ||
           (p->at[PSI_LEAVING] < MOST_LEAVING && dismiss_stalled_run(p, stall, now));
}

void psi_places_review(psi_places *p) {
    const double now = psi_now();
    /* Each part of a hello has its own deadline, and names its own cause. This is for their sum. */
    for (psi_client *c = p->newest; c; c = c->older)
        if (c->stage == PSI_GREETING && now > c->arrived + p->hello_timeout + 1)
            psi_places_dismiss(p, c, "timed out: the client did not finish its hello");

    unsigned stalled = count_stalling(p, PSI_RUNNING, now);
    if (2 * (stalled + count_stalling(p, PSI_GREETING, now)) >
        p->at[PSI_RUNNING] + p->at[PSI_GREETING])
        p->flooded_until = now + flood;

    /* One that is too large to borrow a place does not hold up those of half its size. */
    for (uint64_t most_memory = UINT64_MAX; p->at[PSI_RUNNING] - stalled < p->places;) {
        psi_client *next = next_in_queue(p, stalled > 0, most_memory);
        if (!next) return;
        if (p->at[PSI_RUNNING] >= p->places && !can_borrow(p, next, now)) {
            most_memory = next->memory / 2;
            if (most_memory == 0) return;
            continue;
        }
        next->admitted = true;
        if (p->single) p->places = 0;
        stalled = count_stalling(p, PSI_RUNNING, now);
        psi_places_move(p, next, PSI_RUNNING);
    }
}
