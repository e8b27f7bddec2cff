#include "protocol/masks.h"

extern const psi_protocol psi_protocol_bark, psi_protocol_gc, psi_protocol_oprf, psi_protocol_rsa,
    psi_protocol_dh, psi_protocol_nr, psi_protocol_he, psi_protocol_paillier, psi_protocol_pssz,
    psi_protocol_naive;

static const psi_protocol *const protocols[] = {
    &psi_protocol_bark, &psi_protocol_gc,    &psi_protocol_oprf, &psi_protocol_rsa,
    &psi_protocol_dh,   &psi_protocol_nr,    &psi_protocol_he,   &psi_protocol_paillier,
    &psi_protocol_pssz, &psi_protocol_naive,
};

const char *const psi_mask_form_names[] = {[PSI_PACKED] = "packed", [PSI_PLAIN] = "plain", NULL};

const psi_protocol *psi_protocol_at(size_t i) {
    return i < PSI_COUNT(protocols) ? protocols[i] : NULL;
}

const psi_protocol *psi_protocol_named(const char *name) {
    for (size_t i = 0; i < PSI_COUNT(protocols); i++)
        if (strcmp(protocols[i]->name, name) == 0) return protocols[i];
    return NULL;
}

psi_protocol_list psi_protocols_that(bool (*able)(const psi_protocol *)) {
    psi_protocol_list list = {""};
    for (size_t i = 0, used = 0; i < PSI_COUNT(protocols); i++, used = strlen(list.text))
        if (!able || able(protocols[i]))
            (void)snprintf(list.text + used, sizeof list.text - used, "%s%s", used ? ", " : "",
                           protocols[i]->name);
    return list;
}

size_t psi_option_count(const psi_protocol *protocol) {
    size_t count = 0;
    while (count < PSI_MAX_OPTIONS && protocol->options[count].name) count++;
    return count;
}

const psi_option *psi_option_named(const psi_protocol *protocol, const char *name) {
    for (size_t i = 0; i < psi_option_count(protocol); i++)
        if (strcmp(protocol->options[i].name, name) == 0) return &protocol->options[i];
    return NULL;
}

const psi_option *psi_any_option_named(const char *name) {
    const psi_option *option = NULL;
    for (size_t i = 0; !option && i < PSI_COUNT(protocols); i++)
        option = psi_option_named(protocols[i], name);
    return option;
}

const char *psi_weakness(const psi_protocol *protocol, const psi_setting settings[PSI_MAX_OPTIONS],
                         uint64_t server_size, uint64_t client_size) {
    double options[PSI_MAX_OPTIONS] = {0};
    for (size_t i = 0; i < psi_option_count(protocol); i++) {
        const psi_setting *given = psi_setting_named(settings, protocol->options[i].name);
        options[i] = given ? given->value : protocol->options[i].preset;
    }
    return protocol->weakness ? protocol->weakness(options, server_size, client_size) : NULL;
}

const char *psi_inherent_weakness(const psi_protocol *protocol) {
    static const psi_setting none[PSI_MAX_OPTIONS];
    return psi_weakness(protocol, none, 0, 0);
}
