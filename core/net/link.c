#include "net/link.h"

#include <math.h>
#include <strings.h>

#include "base/bits.h"
#include "base/number.h"

static const struct {
    const char *name;
    psi_link link;
} presets[] = {
    {"loopback", {0, 0, 0}},     {"lan", {1e9, 1e9, 0.2e-3}},    {"wifi", {100e6, 100e6, 10e-3}},
    {"lte", {40e6, 4e6, 80e-3}}, {"wan", {400e6, 400e6, 96e-3}},
};

typedef struct unit {
    const char *name;
    double times, over;
} unit;
static const unit rates[] = {{"kbit", 1e3, 1}, {"mbit", 1e6, 1}, {"gbit", 1e9, 1}};
static const unit times[] = {{"us", 1, 1e6}, {"ms", 1, 1e3}, {"s", 1, 1}};

/* Returns what follows the quantity, or NULL. */
static const char *scan_quantity(double *out, const char *text, const unit units[3]) {
    const char *rest = psi_scan_number(out, text);
    for (const unit *u = units; rest && u < units + 3; u++) {
        if (strncasecmp(rest, u->name, strlen(u->name)) != 0) continue;
        *out = *out * u->times / u->over;
        return rest + strlen(u->name);
    }
    return NULL;
}

const char *psi_link_preset(size_t i) { return i < PSI_COUNT(presets) ? presets[i].name : NULL; }

/* The emulator keeps in memory all that is in flight. */
static const double max_bytes_in_flight = 256 << 20;

static const psi_range allowed_rates = {.least = 1e3, .most = 100e9};
static const char unlimited[] = "unlimited";

static bool is_unlimited(const psi_link *link) {
    return link->down == INFINITY && link->up == INFINITY;
}

/* A link without a cap gets the buffer of the fastest with one, which a core cannot fill. */
double psi_link_bytes_in_flight(double bits_a_second, double rtt) {
    return fmin(bits_a_second, allowed_rates.most) / 8 * rtt / 2;
}

bool psi_link_valid(const psi_link *link) {
    if (link->down == 0) return link->up == 0 && link->rtt == 0;
    const bool capped =
        psi_in_range(link->down, allowed_rates) && psi_in_range(link->up, allowed_rates);
    return (capped || is_unlimited(link)) && psi_in_range(link->rtt, (psi_range){.most = 10}) &&
           psi_link_bytes_in_flight(fmax(link->down, link->up), link->rtt) <= max_bytes_in_flight;
}

/* Returns what follows the rates, or NULL. */
static const char *scan_rates(psi_link *link, const char *text) {
    if (strncasecmp(text, unlimited, strlen(unlimited)) == 0) {
        link->down = link->up = INFINITY;
        return text + strlen(unlimited);
    }
    const char *rest = scan_quantity(&link->down, text, rates);
    link->up = link->down;
    if (rest && *rest == '/') rest = scan_quantity(&link->up, rest + 1, rates);
    return isfinite(link->down) ? rest : NULL;
}

psi_status psi_link_parse(psi_link *out, const char *text, psi_error *err) {
    for (size_t i = 0; i < PSI_COUNT(presets); i++) {
        if (strcmp(text, presets[i].name) != 0) continue;
        *out = presets[i].link;
        return PSI_OK;
    }
    psi_link link = {0};
    const char *rest = scan_rates(&link, text);
    rest = rest && *rest == ',' ? scan_quantity(&link.rtt, rest + 1, times) : NULL;
    if (!rest || *rest || !psi_link_shapes(&link) || !psi_link_valid(&link))
        return psi_fail(err, PSI_ERR_USAGE,
                        "'%s' is not a link: name loopback, lan, wifi, lte or wan, or write "
                        "RATE,RTT as in 100mbit,20ms (1kbit to 100gbit, up to 10s, and at most 256 "
                        "MiB in flight) or unlimited,0.2ms (up to 40ms)",
                        text);
    *out = link;
    return PSI_OK;
}

psi_link_name psi_link_describe(const psi_link *link) {
    psi_link_name name;
    if (is_unlimited(link))
        (void)snprintf(name.text, sizeof name.text, "%s,%gms", unlimited, link->rtt * 1e3);
    else if (link->down == link->up)
        (void)snprintf(name.text, sizeof name.text, "%gmbit,%gms", link->down / 1e6,
                       link->rtt * 1e3);
    else
        (void)snprintf(name.text, sizeof name.text, "%gmbit/%gmbit,%gms", link->down / 1e6,
                       link->up / 1e6, link->rtt * 1e3);
    for (size_t i = 0; i < PSI_COUNT(presets); i++) {
        const psi_link *preset = &presets[i].link;
        if (link->down == preset->down && link->up == preset->up && link->rtt == preset->rtt)
            (void)snprintf(name.text, sizeof name.text, "%s", presets[i].name);
    }
    return name;
}

void psi_link_write(psi_json *json, const psi_link *link) {
    const bool shaped = psi_link_shapes(link);
    psi_json_number(json, "down_bits_per_second", shaped ? link->down : NAN);
    psi_json_number(json, "up_bits_per_second", shaped ? link->up : NAN);
    psi_json_number(json, "rtt_seconds", shaped ? link->rtt : NAN);
}

double psi_link_time(const psi_link *link, uint64_t bytes_down, uint64_t bytes_up,
                     uint32_t flights) {
    return 8 * (double)bytes_down / link->down + 8 * (double)bytes_up / link->up +
           flights * link->rtt / 2;
}

psi_link_name psi_link_encode(const psi_link *link) {
    psi_link_name out;
    const bool capped = !is_unlimited(link);
    (void)snprintf(
        out.text, sizeof out.text, "%s,%s,%s", psi_format_number(capped ? link->down : 0).text,
        psi_format_number(capped ? link->up : 0).text, psi_format_number(link->rtt).text);
    return out;
}

bool psi_link_decode(psi_link *out, const char *text) {
    double *const numbers[] = {&out->down, &out->up, &out->rtt};
    for (size_t i = 0; i < PSI_COUNT(numbers); i++) {
        text = psi_scan_number(numbers[i], text);
        if (!text || *text++ != (i < 2 ? ',' : 0)) return false;
    }
    if (out->down == 0 && out->up == 0) out->down = out->up = INFINITY;
    return psi_link_shapes(out) && psi_link_valid(out);
}
