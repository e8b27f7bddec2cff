#include "cli/io/pair.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/available_memory.h"
#include "cli/bench/judge.h"
#include "cli/io/display.h"
#include "net/tcp.h"
#include "session/fit.h"

/* Over a socket pair beside the run's own connection, the server's process says how loading went,
 * waits for one byte, says how the run went, and then sends its items if they are to be compared.
 */
typedef struct news {
    psi_error err;
    psi_report report;
    psi_tally tally;
} news;

typedef struct child {
    pid_t pid;
    int control;
} child;

static bool transfer(int socket, void *bytes, size_t size, bool sending) {
    for (size_t done = 0; done < size;) {
        char *at = (char *)bytes + done;
        const ssize_t n = sending ? send(socket, at, size - done, MSG_NOSIGNAL)
                                  : recv(socket, at, size - done, 0);
        if (n == 0 || (n < 0 && errno != EINTR)) return false;
        if (n > 0) done += (size_t)n;
    }
    return true;
}

psi_status play_role(const pair *p, psi_result **out, venue *v, psi_role role, const psi_set *set,
                     const psi_config *cfg, psi_error *err) {
    if (p->lifetime) return play_lifetime(out, v, role, set, cfg, p->lifetime, err);
    PSI_SCRATCH(scratch);
    psi_connection *connection;
    *out = NULL;
    PSI_TRY(next_connection(&connection, v, &scratch, err));
    return (role == PSI_SERVER ? psi_serve : psi_query)(connection, out, set, cfg, err);
}

static void close_all(venue *v) {
    for (size_t i = 0; i < MAX_MEETINGS && v->made[i]; i++) {
        close(v->made[i]->socket);
        v->made[i]->socket = -1;
    }
}

static void be_the_server(const pair *p, venue *v, int control) {
    PSI_SCRATCH(arena);
    psi_config cfg = *p->cfg;
    cfg.link = (psi_link){0};
    cfg.report_progress = NULL;
    psi_set *set;
    psi_result *result;
    news n = {0};
    const psi_status loaded = p->load(&set, &arena, PSI_SERVER, p->context, &n.err);
    n.err.status = loaded;
    if (loaded == PSI_OK) {
        n.report.sizes[PSI_SERVER] = set->size;
        n.tally = set->tally;
    }
    if (!transfer(control, &n, sizeof n, true) || loaded != PSI_OK) return;
    if (!transfer(control, &(char){0}, 1, false)) return;

    n.err.status = play_role(p, &result, v, PSI_SERVER, set, &cfg, &n.err);
    if (result) n.report = result->report;
    if (transfer(control, &n, sizeof n, true) && result && p->judged)
        (void)transfer(control, set->items, set->size * sizeof *set->items, true);
    psi_result_free(result);
}

static void end_child(void *object) {
    const child *c = object;
    close(c->control);
    (void)kill(c->pid, SIGKILL);
    (void)waitpid(c->pid, NULL, 0);
}

static psi_status start_server(child *c, venue *clients, const pair *p, psi_arena *arena,
                               psi_error *err) {
    venue servers = *clients = (venue){0};
    for (size_t i = 0; i < (p->lifetime ? MAX_MEETINGS : 1); i++) {
        psi_connection *connections[2];
        PSI_TRY(psi_loopback_pair(connections, arena, err));
        servers.made[i] = connections[PSI_SERVER];
        clients->made[i] = connections[PSI_CLIENT];
    }

    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return psi_fail(err, PSI_ERR_IO, "cannot start the server: %s", strerror(errno));
    *c = (child){fork(), ends[0]};
    if (c->pid == 0) {
        (void)prctl(PR_SET_PDEATHSIG, SIGKILL);
        close(ends[0]);
        close_all(clients);
        be_the_server(p, &servers, ends[1]);
        _exit(0);
    }
    close(ends[1]);
    close_all(&servers);
    if (c->pid > 0) return psi_defer(arena, end_child, c, err);
    close(ends[0]);
    return psi_fail(err, PSI_ERR_MEMORY, "cannot start the server's process");
}

static psi_status hear(const child *c, void *bytes, size_t size, psi_error *err) {
    if (transfer(c->control, bytes, size, false)) return PSI_OK;
    return psi_fail(err, PSI_ERR_IO, "the server's process was killed, perhaps for lack of memory");
}

static psi_status hear_news(const child *c, news *n, psi_error *err) {
    PSI_TRY(hear(c, n, sizeof *n, err));
    if (n->err.status != PSI_OK) *err = n->err;
    return n->err.status;
}

static psi_status hear_and_judge(pair *p, const child *c, psi_error *err) {
    PSI_SCRATCH(scratch);
    psi_set *theirs;
    PSI_TRY(psi_set_reserve(&theirs, p->result->report.sizes[PSI_SERVER], err));
    PSI_TRY(psi_defer(&scratch, psi_release_set, theirs, err));
    PSI_TRY(hear(c, theirs->items, theirs->size * sizeof *theirs->items, err));
    return judge(&p->verdict, p->result, theirs, p->set, err);
}

/* Both sets are in memory by now. Each party checks its own limits after the handshake. To judge,
 * the client later joins the two sets, and finds the repeats with a table. */
static psi_status require_memory(const pair *p, uint64_t server_size, uint64_t client_size,
                                 psi_error *err) {
    const uint64_t sizes[2] = {[PSI_SERVER] = server_size, [PSI_CLIENT] = client_size};
    const uint64_t joined = (server_size + client_size) * (sizeof(psi_block) + sizeof(uint32_t));
    uint64_t needs[2];
    for (psi_role role = 0; role < 2; role++)
        needs[role] = psi_planned_memory(p->cfg, sizes, role, p->lifetime);
    PSI_TRY(psi_require_shared_memory("the two parties need", needs[0] + needs[1], err));
    if (!p->judged) return PSI_OK;
    return psi_require_memory("checking the result needs", joined, err);
}

psi_status run_pair(pair *p, psi_arena *arena, psi_error *err) {
    child server;
    PSI_SCRATCH(scratch);
    venue v;
    psi_set *set;
    news n;
    PSI_TRY(start_server(&server, &v, p, &scratch, err));
    PSI_TRY(p->load(&set, arena, PSI_CLIENT, p->context, err));
    PSI_TRY(hear_news(&server, &n, err));
    p->set = set;
    p->servers_tally = n.tally;
    PSI_TRY(require_memory(p, n.report.sizes[PSI_SERVER], set->size, err));
    (void)transfer(server.control, &(char){0}, 1, true);

    const psi_status status = play_role(p, &p->result, &v, PSI_CLIENT, set, p->cfg, err);
    hide_progress();
    if (status == PSI_ERR_PEER || status == PSI_ERR_IO) {
        /* The server knows more of its own failure than it tells a client. */
        close_all(&v);
        PSI_TRY(hear_news(&server, &n, err));
    }
    PSI_TRY(status);
    PSI_TRY(psi_defer(arena, psi_release_result, p->result, err));
    PSI_TRY(hear_news(&server, &n, err));
    if (p->judged) PSI_TRY(hear_and_judge(p, &server, err));
    if (p->made_up) PSI_TRY(judge_made_up(&p->verdict, p->result, p->made_up, set, err));
    const psi_report *reports[2] = {[PSI_SERVER] = &n.report, [PSI_CLIENT] = &p->result->report};
    return psi_record_format(&p->record, arena, reports, p->verdict, err);
}
