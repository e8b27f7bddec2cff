#include "session/allowance.h"

/* A run is allowed a unit of time for each of these, and one besides. At the default timeout a unit
 * is a quarter of an hour, so they stand for 9 kbit/s and for three seconds a flight. Its items
 * count by the protocol's bench_sizes, which take a small board seconds. */
enum { TIMEOUTS_A_UNIT = 30, BYTES_A_UNIT = 1 << 20, FLIGHTS_A_UNIT = 300, QUEUE_UNITS = 96 };

/* The hellos, a sync state and TLS's handshake with its certificates are within these. */
enum { HELLO_BYTES = 16 << 10, HELLO_FLIGHTS = 6 };

static double link_time(const psi_link *link, uint64_t bytes, uint32_t flights) {
    return psi_link_shapes(link) ? psi_link_time(link, bytes, bytes, flights) : 0;
}

double psi_hello_timeout(const psi_config *cfg) {
    return cfg->timeout + link_time(&cfg->link, HELLO_BYTES, HELLO_FLIGHTS);
}

double psi_run_allowance(const psi_run *run, const psi_link *link, double timeout) {
    const psi_traffic traffic = psi_channel_traffic(run->party.ch);
    const uint64_t bytes = traffic.sent + traffic.received;
    const psi_sizes unit = run->protocol->bench_sizes;
    const double units = 1 + (double)run->server_size / (double)unit.server +
                         (double)run->client_size / (double)unit.client +
                         (double)bytes / BYTES_A_UNIT + (double)traffic.flights / FLIGHTS_A_UNIT;
    return units * TIMEOUTS_A_UNIT * timeout + 2 * link_time(link, bytes, traffic.flights + 1);
}

double psi_queue_allowance(double timeout) { return timeout * QUEUE_UNITS * TIMEOUTS_A_UNIT; }
