#include "session/handshake.h"

#include <inttypes.h>

#include "session/operations.h"

const char *const psi_role_names[2] = {"server", "client"};

static const psi_setting permit = {"insecure", 1};

static const char allowed_ops[] = "ops";

static void add_setting(psi_hello *hello, const char *name, double value) {
    const psi_setting *unused = psi_setting_named(hello->settings, "");
    if (!unused) return;
    psi_write_name(hello->settings[unused - hello->settings].name, name);
    hello->settings[unused - hello->settings].value = value;
}

static const char *store_of(const psi_party_input *part) {
    if (part->db) return "database";
    if (part->state) return part->set ? "state" : "prepare";
    return "";
}

static void compose(psi_hello *hello, const psi_party_input *part, const psi_config *cfg) {
    psi_write_name(hello->role, psi_role_names[part->role]);
    if (part->role == PSI_SERVER || cfg->protocol)
        psi_write_name(hello->protocol, psi_config_protocol(cfg)->name);
    psi_write_name(hello->operation, psi_op_names[psi_first_op(cfg->ops)]);
    if (part->set) psi_key_form_name(hello->item_kind, part->set->form);
    if (part->db) psi_write_name(hello->item_kind, part->db->parameters.item_kind);
    psi_write_name(hello->store, store_of(part));
    hello->set_size = part->set ? part->set->size : part->slots;
    hello->link = cfg->link;
    if (part->role == PSI_SERVER)
        psi_config_settle(hello->settings, cfg);
    else
        memcpy(hello->settings, cfg->settings, sizeof cfg->settings);
    if (cfg->insecure) add_setting(hello, permit.name, permit.value);
    if (cfg->ops & (cfg->ops - 1)) add_setting(hello, allowed_ops, cfg->ops);
}

static bool is_name(const char name[PSI_NAME_SIZE]) {
    return name[PSI_NAME_SIZE - 1] == 0 &&
           name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_-")] == 0;
}

static psi_status check_hello(const psi_hello *hello, psi_role role, psi_error *err) {
    bool sound = is_name(hello->role) && strcmp(hello->role, psi_role_names[role]) == 0 &&
                 is_name(hello->protocol) && is_name(hello->operation) &&
                 is_name(hello->item_kind) && is_name(hello->store) && psi_link_valid(&hello->link);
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

static psi_status agree_on_options(psi_agreement *out, const psi_protocol *protocol,
                                   const psi_hello *server, const psi_hello *client,
                                   psi_error *err) {
    for (size_t i = 0; i < psi_option_count(protocol); i++) {
        const psi_option *option = &protocol->options[i];
        const psi_setting *servers = psi_setting_named(server->settings, option->name);
        const psi_setting *clients = psi_setting_named(client->settings, option->name);
        if (!servers || !psi_option_allows(option, servers->value))
            return psi_fail(err, PSI_ERR_PEER, "the server sent no valid %s", option->name);
        if (clients)
            PSI_TRY(require_same(option->name, psi_option_show(option, servers->value).text,
                                 psi_option_show(option, clients->value).text, err));
        out->options[i] = servers->value;
    }
    for (size_t i = 0; i < PSI_MAX_OPTIONS; i++) {
        const char *name = client->settings[i].name;
        if (name[0] && strcmp(name, permit.name) != 0 && !psi_option_named(protocol, name))
            return psi_fail(err, PSI_ERR_PEER,
                            "the client sets %s, which does not apply to the server's protocol, %s",
                            name, protocol->name);
    }
    return PSI_OK;
}

static psi_status agree_on_operation(psi_run *run, const psi_hello *server, const psi_hello *client,
                                     psi_error *err) {
    const psi_setting *several = psi_setting_named(server->settings, allowed_ops);
    unsigned asked;
    if (psi_ops_parse(&asked, client->operation, err) != PSI_OK)
        return psi_fail(err, PSI_ERR_PEER,
                        "the client asks for the operation '%s', which the server lacks",
                        client->operation);
    run->op = psi_first_op(asked);
    PSI_TRY(psi_require_ops(run->protocol, asked, PSI_ERR_PEER, err));
    if (!several) return require_same("operation", server->operation, client->operation, err);
    const unsigned allowed = psi_in_range(several->value, (psi_range){0, UINT16_MAX, true})
                                 ? (unsigned)several->value
                                 : 0;
    return allowed & asked
               ? PSI_OK
               : require_same("operation", psi_ops_text(allowed).text, client->operation, err);
}

static psi_status agree_on_stores(psi_run *run, const psi_hello *server, const psi_hello *client,
                                  psi_error *err) {
    run->stored = strcmp(server->store, "database") == 0 && psi_keeps_database(run->protocol);
    run->preparing = strcmp(client->store, "prepare") == 0;
    run->stateful = run->preparing || strcmp(client->store, "state") == 0;
    if (run->stored != (server->store[0] != 0) || run->stateful != (client->store[0] != 0))
        return psi_fail(err, PSI_ERR_PEER, "the peer keeps a kind of store that is unknown here");
    if (run->stored && run->op != PSI_INTERSECT_OP)
        return psi_fail(err, PSI_ERR_PEER, "a database serves only intersect");
    if (run->preparing && run->protocol->client_stores)
        return psi_fail(err, PSI_ERR_PEER,
                        "%s has nothing to prepare: a query with --state keeps its filter",
                        run->protocol->name);
    if (run->stateful && !run->stored && !run->protocol->client_stores)
        return psi_fail(err, PSI_ERR_PEER,
                        "the client keeps a state, which needs a server with a database (--db)");
    return PSI_OK;
}

static psi_status agree(psi_run *run, psi_agreement *out, const psi_hello *server,
                        const psi_hello *client, psi_error *err) {
    if (client->protocol[0])
        PSI_TRY(require_same("protocol", server->protocol, client->protocol, err));
    if (strcmp(client->store, "prepare") != 0)
        PSI_TRY(require_same("item kind", psi_key_form_describe(server->item_kind).text,
                             psi_key_form_describe(client->item_kind).text, err));
    if (psi_link_shapes(&server->link) && psi_link_shapes(&client->link))
        return psi_fail(err, PSI_ERR_PEER,
                        "both parties emulate a link; one is enough, as it shapes both directions");

    out->link = psi_link_shapes(&server->link) ? server->link : client->link;
    run->server_size = (size_t)server->set_size;
    run->client_size = (size_t)client->set_size;
    run->options = out->options;
    run->protocol = psi_protocol_named(server->protocol);
    if (!run->protocol)
        return psi_fail(err, PSI_ERR_PEER, "the server runs protocol '%s', which the client lacks",
                        server->protocol);
    PSI_TRY(agree_on_operation(run, server, client, err));
    PSI_TRY(agree_on_options(out, run->protocol, server, client, err));
    return agree_on_stores(run, server, client, err);
}

/* A weakness needs the leave of both parties. It is the mistake of one that asked for it. */
static psi_status agree_on_security(psi_run *run, const psi_hello hellos[2], psi_role role,
                                    const psi_config *cfg, psi_error *err) {
    const psi_protocol *protocol = run->protocol;
    const char *weakness =
        psi_weakness(protocol, hellos[PSI_SERVER].settings, run->server_size, run->client_size);
    run->weakness_permitted = psi_setting_named(hellos[0].settings, permit.name) &&
                              psi_setting_named(hellos[1].settings, permit.name);
    if (!weakness) return PSI_OK;
    if (role == PSI_SERVER || cfg->protocol || !psi_inherent_weakness(protocol))
        PSI_TRY(psi_config_check_security(cfg, protocol, run->server_size, run->client_size, err));
    for (size_t i = 0; i < 2; i++)
        if (!psi_setting_named(hellos[i].settings, permit.name))
            return psi_fail(err, PSI_ERR_PEER,
                            "%s needs --insecure, which the %s was not given: %s", protocol->name,
                            psi_role_names[i], weakness);
    psi_note(run, permit.name, permit.value);
    return PSI_OK;
}

psi_status psi_handshake(psi_run *run, psi_agreement *out, const psi_party_input *part,
                         const psi_config *cfg, psi_error *err) {
    psi_party *party = &run->party;
    const psi_role role = part->role;
    const psi_role peer = role == PSI_SERVER ? PSI_CLIENT : PSI_SERVER;
    psi_hello *hellos;
    PSI_TRY(PSI_NEW(party->arena, hellos, 2, err));
    compose(&hellos[role], part, cfg);
    PSI_TRY(psi_random(party->rng, hellos[role].nonce, sizeof hellos->nonce, err));
    PSI_TRY(psi_post(party->ch, &hellos[role], sizeof *hellos, err));
    PSI_TRY(psi_send(party->ch, &run->sync, part->state ? sizeof run->sync : 0, err));
    PSI_TRY(psi_recv(party->ch, &hellos[peer], sizeof *hellos, err));

    PSI_TRY(check_hello(&hellos[peer], peer, err));
    PSI_TRY(agree(run, out, &hellos[PSI_SERVER], &hellos[PSI_CLIENT], err));
    PSI_TRY(agree_on_security(run, hellos, role, cfg, err));
    if (role == PSI_SERVER && !run->preparing && (double)run->client_size < cfg->min_client_size)
        return psi_fail(err, PSI_ERR_PEER,
                        "the client has %zu items, and the server's min-client-size is %.0f",
                        run->client_size, cfg->min_client_size);
    if (role == PSI_SERVER && run->stateful)
        PSI_TRY(psi_recv(party->ch, &run->sync, sizeof run->sync, err));
    return psi_hash(party->run_id, sizeof party->run_id, "psilab/run/v1", hellos,
                    2 * sizeof *hellos, err);
}
