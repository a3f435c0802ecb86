#include "config/config.h"

#include "config/dates.h"
#include "config/settings.h"
#include "core/memory.h"

#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

struct config *config_create(void)
{
    struct config *config = NEW(struct config);
    for (const struct section *section = sections; section->name; section++)
        if (!section->is_named)
            section_set_defaults(section, (char *)config + section->offset);
    return config;
}

void config_destroy(struct config *config)
{
    if (!config)
        return;
    free(config->cages);
    free(config->triggers);
    free(config->outputs);
    free(config);
}

struct cage_config *config_cage(const struct config *config, const char *name)
{
    for (size_t i = 0; i < config->n_cages; i++)
        if (strcmp(config->cages[i].name, name) == 0)
            return &config->cages[i];
    return NULL;
}

struct cage_config cage_config_default(const char *name)
{
    struct cage_config cage = {0};
    snprintf(cage.name, sizeof cage.name, "%s", name);
    section_set_defaults(cage_section, &cage);
    section_set_defaults(detection_section, &cage.detection);
    return cage;
}

/* The name of a bird's dictionary, unless its cage gives one or follows a hub. */
static void name_own_dictionary(enum preset preset, const char *cage, char name[2 * NAME_BYTES])
{
    snprintf(name, 2 * NAME_BYTES, "%.16s-%.32s", preset_names[preset], cage);
}

struct cage_config cage_config_of_remote(const char *name, const char *host,
                                         const char *name_on_host, enum preset preset,
                                         const char *dictionary)
{
    struct cage_config cage = cage_config_default(name);
    snprintf(cage.host, sizeof cage.host, "%s", host);
    cage.preset = (int)preset;
    /* Birds that were recorded before their hosts joined may all have the same default name. */
    char own[sizeof cage.dictionary];
    name_own_dictionary(preset, name_on_host, own);
    bool is_own = preset_detectors[preset].kind == CALL_SONG && strcmp(dictionary, own) == 0;
    snprintf(cage.dictionary, sizeof cage.dictionary, "%.65s", is_own ? name : dictionary);
    return cage;
}

static void override(double *value, double setting)
{
    if (!isnan(setting))
        *value = setting;
}

static void apply_detection(struct detector_config *detector,
                            const struct detection_overrides *detection)
{
    override(&detector->low_hz, detection->low_hz);
    override(&detector->high_hz, detection->high_hz);
    override(&detector->min_duration_ms, detection->min_duration_ms);
    override(&detector->max_duration_ms, detection->max_duration_ms);
    override(&detector->gap_ms, detection->gap_ms);
    override(&detector->threshold_db, detection->threshold_db);
}

bool cage_config_resolve(struct cage_config *cage, const struct config *config, struct error *error)
{
    struct detector_config *detector = &cage->detector;
    *detector = preset_detectors[cage->preset];
    detector->shapes = config->shapes;
    apply_detection(detector, &config->detection);
    apply_detection(detector, &cage->detection);
    if (detector->high_hz > 0 && detector->high_hz < 1.2 * detector->low_hz)
        return error_set(error, "high_hz (%g) must be at least 1.2 times low_hz (%g)",
                         detector->high_hz, detector->low_hz);
    if (detector->min_duration_ms >= detector->max_duration_ms)
        return error_set(error, "min_duration_ms (%g) must be less than max_duration_ms (%g)",
                         detector->min_duration_ms, detector->max_duration_ms);

    /* Song is individual, while rodents of one kind share a repertoire. */
    char name[sizeof cage->dictionary];
    cage->follows_hub = config->mqtt.broker[0] && config->mqtt.hub[0] && !config_is_hub(config) &&
                        cage->source.kind != SOURCE_NONE;
    if (cage->follows_hub && cage->import[0])
        return error_set(
            error,
            "labels with the hub's dictionary, and so takes no import; freeze that one instead");
    if (detector->kind == CALL_SONG && cage->follows_hub)
        snprintf(name, sizeof name, "%.32s.%.32s", config->host, cage->name);
    else if (detector->kind == CALL_SONG)
        name_own_dictionary((enum preset)cage->preset, cage->name, name);
    else
        snprintf(name, sizeof name, "%s", preset_names[cage->preset]);
    if (!cage->dictionary[0])
        memcpy(cage->dictionary, name, sizeof name);
    return true;
}

static bool source_config_is_shared(const struct source_config *a, const struct source_config *b)
{
    return a->kind == b->kind && strcmp(a->name, b->name) == 0;
}

bool source_config_is_equal(const struct source_config *a, const struct source_config *b)
{
    return source_config_is_shared(a, b) && a->rate_hz == b->rate_hz &&
           a->channels == b->channels && a->format == b->format && a->loop == b->loop &&
           a->calls_per_day == b->calls_per_day && a->settle_s == b->settle_s &&
           a->stalled_after_s == b->stalled_after_s && strcmp(a->since, b->since) == 0;
}

double source_config_since_s(const struct source_config *source)
{
    return source->since[0] ? day_parse_typed(source->since) : -INFINITY;
}

struct detection_overrides detection_overrides_of(const struct detector_config *detector)
{
    return (struct detection_overrides){.low_hz = detector->low_hz,
                                        .high_hz = detector->high_hz,
                                        .min_duration_ms = detector->min_duration_ms,
                                        .max_duration_ms = detector->max_duration_ms,
                                        .gap_ms = detector->gap_ms,
                                        .threshold_db = detector->threshold_db};
}

bool cage_config_is_equal(const struct cage_config *a, const struct cage_config *b)
{
    const struct detector_config *first = &a->detector;
    const struct detector_config *second = &b->detector;
    return source_config_is_equal(&a->source, &b->source) && a->channels == b->channels &&
           a->sync.channel == b->sync.channel && a->sync.in_lowest_bit == b->sync.in_lowest_bit &&
           strcmp(a->room, b->room) == 0 && a->preset == b->preset &&
           strcmp(a->dictionary, b->dictionary) == 0 && strcmp(a->import, b->import) == 0 &&
           strcmp(a->model_checksum, b->model_checksum) == 0 && first->low_hz == second->low_hz &&
           first->high_hz == second->high_hz && first->min_duration_ms == second->min_duration_ms &&
           first->max_duration_ms == second->max_duration_ms && first->gap_ms == second->gap_ms &&
           first->threshold_db == second->threshold_db;
}

channel_set cage_config_used_channels(const struct cage_config *cage)
{
    return cage->channels | channel_set_of(cage->sync.channel);
}

static bool check_source(struct cage_config *cage, struct error *error)
{
    struct source_config *source = &cage->source;
    if (source->kind == SOURCE_NONE)
        return error_set(error, "no source; give one of device, usb_port, serial, file, folder, "
                                "pipe or simulate (\"squeakd devices\" lists microphones)");
    int highest = channel_set_highest(cage_config_used_channels(cage));
    if (source->kind == SOURCE_PIPE && highest > source->channels)
        return error_set(error, "%s is %d, but channels says that the pipe has %d",
                         highest == cage->sync.channel ? "sync_channel" : "channel", highest,
                         source->channels);
    if (channel_set_has(cage->channels, cage->sync.channel) && !cage->sync.in_lowest_bit)
        return error_set(error, "channel %d cannot be both listened to and the sync_channel",
                         cage->sync.channel);
    if (source->kind == SOURCE_SIMULATOR &&
        (cage->sync.channel || cage->sync.in_lowest_bit || cage->preset == PRESET_FINCH))
        return error_set(error, "the simulator has only mice, and no pulses");
    if (isnan(source_config_since_s(source)))
        return error_set(error, "since is \"%.80s\", but must be a day such as 2026-01-05",
                         source->since);
    /* Without its last slashes, a folder is known as one source however its cages spell it. */
    for (size_t n = strlen(source->name);
         source->kind == SOURCE_FOLDER && n > 1 && source->name[n - 1] == '/';)
        source->name[--n] = '\0';
    if ((source->kind == SOURCE_FILE || source->kind == SOURCE_FOLDER) && !source->rate_hz)
        return true;
    if (!source->rate_hz)
        source->rate_hz = cage->preset == PRESET_FINCH ? 48000 : 250000;
    return detector_fits_rate(&cage->detector, (uint32_t)source->rate_hz, error) ||
           error_prefix(error, "preset %s", preset_names[cage->preset]);
}

static bool check_against(const struct cage_config *cage, const struct cage_config *other,
                          struct error *error)
{
    if (strcmp(cage->dictionary, other->dictionary) == 0 && cage->preset != other->preset)
        return error_set(error, "shares the dictionary %s with cage %s, whose preset differs",
                         cage->dictionary, other->name);
    const struct source_config *a = &cage->source;
    const struct source_config *b = &other->source;
    if (source_config_is_shared(a, b) && !source_config_is_equal(a, b))
        return error_set(error, "shares %s with cage %s, so %s must be the same in both", a->name,
                         other->name,
                         a->kind == SOURCE_FOLDER ? "rate_hz, since, settle_s and stalled_after_s"
                                                  : "rate_hz, channels, format and loop");
    /* Most likely a section was copied, and one animal would be counted as two. */
    if (source_config_is_shared(a, b) && (cage->channels & other->channels) &&
        cage->preset == other->preset)
        return error_set(error, "listens to channel %d of %s, as cage %s does",
                         channel_set_next(cage->channels & other->channels, 0), a->name,
                         other->name);
    return true;
}

bool config_http_address(const struct config *config, struct sockaddr_storage *address,
                         struct error *error)
{
    *address = (struct sockaddr_storage){0};
    if (strcasecmp(config->http_listen, "off") == 0)
        return true;
    char *host = memory_text(config->http_listen + (config->http_listen[0] == '['));
    char *port = strrchr(host, ':');
    if (port)
        *port++ = '\0';
    host[strcspn(host, "]")] = '\0';
    struct addrinfo *found = NULL;
    bool valid =
        port && *port && strlen(port) <= 5 && strtoul(port, NULL, 10) <= UINT16_MAX &&
        getaddrinfo(strcasecmp(host, "localhost") == 0 ? "127.0.0.1" : host, port,
                    &(struct addrinfo){.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV}, &found) == 0;
    if (valid) {
        memcpy(address, found->ai_addr, found->ai_addrlen);
        freeaddrinfo(found);
    }
    free(host);
    return valid || error_set(error,
                              "[http] listen is \"%.80s\", but must be off, or an address and port "
                              "such as 127.0.0.1:8250",
                              config->http_listen);
}

bool config_is_hub(const struct config *config)
{
    return config->mqtt.broker[0] && strcmp(config->mqtt.hub, config->host) == 0;
}

static bool finish_mqtt(struct config *config, struct error *error)
{
    struct mqtt_config *mqtt = &config->mqtt;
    if (strcasecmp(mqtt->broker, "off") == 0)
        mqtt->broker[0] = '\0';
    if (!mqtt->broker[0])
        return true;
    if (!mqtt->port)
        mqtt->port = mqtt->tls ? 8883 : 1883;
    const char *colon = strchr(mqtt->broker, ':'); /* an IPv6 address has several */
    if (strpbrk(mqtt->broker, "/[ ") || (colon && !strchr(colon + 1, ':')))
        return error_set(error,
                         "[mqtt] broker is \"%.80s\", but must be only a name or address; port and "
                         "tls have their own keys",
                         mqtt->broker);
    if (mqtt->password_file[0] && !mqtt->user[0])
        return error_set(error, "[mqtt] password_file needs a user");
    if (mqtt->ca_file[0] && !mqtt->tls)
        return error_set(error, "[mqtt] ca_file needs tls = yes");
    return is_name(config->host) || error_set(error, "[mqtt] needs a [daemon] host of " NAME_RULE);
}

bool config_blame(struct error *error, const char *path, int line, const struct section *section,
                  const char *name)
{
    return path && line ? error_prefix(error, "%s:%d: [%s %s]", path, line, section->name, name)
                        : error_prefix(error, "[%s %s]", section->name, name);
}

bool config_finish(struct config *config, const char *path, struct error *error)
{
    const struct dictionary_config *dictionary = &config->dictionary;
    if (!config_http_address(config, &(struct sockaddr_storage){0}, error) ||
        !finish_mqtt(config, error) ||
        (config->lights[0] &&
         !lights_parse(config->lights, "[daemon] lights", &(struct lights){0}, error)))
        return false;
    if (dictionary->method == METHOD_KMEANS && !dictionary->size)
        return error_set(error, "[dictionary] method = kmeans needs a number for size");
    if (dictionary->min_calls > dictionary->sample_calls)
        return error_set(error, "[dictionary] min_calls (%d) must not exceed sample_calls (%d)",
                         dictionary->min_calls, dictionary->sample_calls);
    if (config->map.step_slices > config->map.window_slices)
        return error_set(error, "[map] step_slices (%d) must not exceed window_slices (%d)",
                         config->map.step_slices, config->map.window_slices);

    for (size_t i = 0; i < config->n_cages; i++) {
        struct cage_config *cage = &config->cages[i];
        bool valid = cage_config_resolve(cage, config, error) && check_source(cage, error);
        for (const struct cage_config *other = config->cages; valid && other < cage; other++)
            valid = check_against(cage, other, error);
        if (!valid)
            return config_blame(error, path, cage->line, cage_section, cage->name);
    }
    return config_finish_outputs(config, path, error) &&
           config_finish_triggers(config, path, error);
}

struct learning config_learning(const struct dictionary_config *config, enum call_kind kind)
{
    enum shaping shaped = kind == CALL_SONG ? SHAPING_SONG : SHAPING_WHISTLE;
    /* The paper's cropping is made for one line. Of a stack of harmonics it keeps other rows in
     * each rendition, and most syllables would be outliers. */
    enum shaping plain = kind == CALL_SONG ? SHAPING_PLAIN_1 : SHAPING_PLAIN;
    return (struct learning){
        .shaping = config->plain_patches ? plain : shaped,
        .clustering = {.method = (enum method)config->method,
                       .size = (size_t)config->size,
                       .tau = config->tau,
                       .lambda = config->lambda},
    };
}
