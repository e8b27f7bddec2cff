#include "session/handshake.h"

#include <inttypes.h>
#include <stdio.h>

const char *const psi_role_names[2] = {"server", "client"};

static void write_name(char out[PSI_NAME_SIZE], const char *name) {
    (void)snprintf(out, PSI_NAME_SIZE, "%s", name);
}

static void compose(psi_hello *hello, psi_role role, uint64_t set_size, const psi_config *cfg) {
    const psi_protocol *protocol = psi_config_protocol(cfg);
    write_name(hello->role, psi_role_names[role]);
    if (role == PSI_SERVER || cfg->protocol) write_name(hello->protocol, protocol->name);
    write_name(hello->operation, "intersect");
    write_name(hello->item_kind, "text");
    hello->set_size = set_size;
    hello->link = cfg->link;
    if (role == PSI_CLIENT) {
        memcpy(hello->settings, cfg->settings, sizeof cfg->settings);
        return;
    }
    for (size_t i = 0; i < psi_option_count(protocol); i++) {
        const psi_option *option = &protocol->options[i];
        const psi_setting *given = psi_setting_named(cfg->settings, option->name);
        write_name(hello->settings[i].name, option->name);
        hello->settings[i].value = given ? given->value : option->preset;
    }
}

static bool is_name(const char name[PSI_NAME_SIZE]) {
    return name[PSI_NAME_SIZE - 1] == 0 &&
           name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_-")] == 0;
}

static psi_status check_hello(const psi_hello *hello, psi_role role, psi_error *err) {
    bool sound = is_name(hello->role) && strcmp(hello->role, psi_role_names[role]) == 0 &&
                 is_name(hello->protocol) && is_name(hello->operation) &&
                 is_name(hello->item_kind) && psi_link_valid(&hello->link);
    for (size_t i = 0; i < PSI_MAX_OPTIONS; i++) sound = sound && is_name(hello->settings[i].name);
    if (!sound)
        return psi_fail(err, PSI_ERR_PEER, "the %s sent a malformed handshake",
                        psi_role_names[role]);
    if (hello->set_size > PSI_MAX_ITEMS)
        return psi_fail(err, PSI_ERR_PEER,
                        "the %s announced %" PRIu64 " items; the limit is %" PRIu64,
                        psi_role_names[role], hello->set_size, PSI_MAX_ITEMS);
    return PSI_OK;
}

static psi_status require_same(const char *what, const char *servers, const char *clients,
                               psi_error *err) {
    if (strcmp(servers, clients) == 0) return PSI_OK;
    return psi_fail(err, PSI_ERR_PEER, "%s mismatch: the server has %s and the client asks for %s",
                    what, servers, clients);
}

static psi_status agree_on_options(psi_agreement *out, const psi_hello *server,
                                   const psi_hello *client, psi_error *err) {
    const psi_protocol *protocol = out->protocol;
    for (size_t i = 0; i < psi_option_count(protocol); i++) {
        const psi_option *option = &protocol->options[i];
        const psi_setting *servers = psi_setting_named(server->settings, option->name);
        const psi_setting *clients = psi_setting_named(client->settings, option->name);
        if (!servers || !psi_in_range(servers->value, option->range))
            return psi_fail(err, PSI_ERR_PEER, "the server sent no valid %s", option->name);
        if (clients)
            PSI_TRY(require_same(option->name, psi_format_number(servers->value).text,
                                 psi_format_number(clients->value).text, err));
        out->options[i] = servers->value;
    }
    for (size_t i = 0; i < PSI_MAX_OPTIONS; i++) {
        const char *name = client->settings[i].name;
        if (name[0] && !psi_option_named(protocol, name))
            return psi_fail(err, PSI_ERR_PEER,
                            "the client sets %s, which does not apply to the server's protocol, %s",
                            name, protocol->name);
    }
    return PSI_OK;
}

static psi_status agree(psi_agreement *out, const psi_hello *server, const psi_hello *client,
                        psi_error *err) {
    if (client->protocol[0])
        PSI_TRY(require_same("protocol", server->protocol, client->protocol, err));
    PSI_TRY(require_same("operation", server->operation, client->operation, err));
    PSI_TRY(require_same("item kind", server->item_kind, client->item_kind, err));
    if (psi_link_shapes(&server->link) && psi_link_shapes(&client->link))
        return psi_fail(err, PSI_ERR_PEER,
                        "both parties emulate a link; one is enough, as it shapes both directions");

    *out = (psi_agreement){.protocol = psi_protocol_named(server->protocol),
                           .sizes = {server->set_size, client->set_size},
                           .link = psi_link_shapes(&server->link) ? server->link : client->link};
    if (!out->protocol)
        return psi_fail(err, PSI_ERR_PEER, "the server runs protocol '%s', which the client lacks",
                        server->protocol);
    return agree_on_options(out, server, client, err);
}

psi_status psi_handshake(psi_party *party, psi_agreement *out, psi_role role, uint64_t set_size,
                         const psi_config *cfg, psi_error *err) {
    const psi_role peer = role == PSI_SERVER ? PSI_CLIENT : PSI_SERVER;
    psi_hello hellos[2] = {0};
    compose(&hellos[role], role, set_size, cfg);
    PSI_TRY(psi_random(party->rng, hellos[role].nonce, sizeof hellos->nonce, err));
    PSI_TRY(psi_send(party->ch, &hellos[role], sizeof *hellos, err));
    PSI_TRY(psi_recv(party->ch, &hellos[peer], sizeof *hellos, err));

    PSI_TRY(check_hello(&hellos[peer], peer, err));
    PSI_TRY(agree(out, &hellos[PSI_SERVER], &hellos[PSI_CLIENT], err));
    return psi_hash(party->run_id, sizeof party->run_id, "psilab/run/v1", hellos, sizeof hellos,
                    err);
}
