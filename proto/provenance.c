#include "proto/provenance.h"

#include "config/settings.h"
#include "core/memory.h"
#include "proto/json.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void add_settings(cJSON *json, const char *prefix, const struct section *section,
                         const void *base)
{
    for (const struct setting *setting = section->settings; setting->key; setting++) {
        char key[80];
        char value[TEXT_BYTES];
        snprintf(key, sizeof key, "%s%s%s", prefix, prefix[0] ? "." : "", setting->key);
        setting_value(setting, base, value, sizeof value);
        if (value[0])
            json_add_text(json, key, value);
    }
}

static void add_section(cJSON *json, const struct section *section, const void *base)
{
    add_settings(json, section->name, section, base);
}

char *provenance_json_of_trigger(const struct trigger_config *trigger,
                                 const struct output_config *output)
{
    cJSON *json = cJSON_CreateObject();
    add_settings(json, "", trigger_section, trigger);
    if (output)
        add_section(json, output_section, output);
    return json_finish(json);
}

char *provenance_json(const struct config *config, const struct cage_config *cage,
                      bool has_given_segments)
{
    struct detection_overrides detection = detection_overrides_of(&cage->detector);
    cJSON *json = cJSON_CreateObject();
    add_section(json, cage_section, cage);
    add_section(json, detection_section, &detection);
    cJSON_AddBoolToObject(json, "segments", has_given_segments);
    if (cage->model[0])
        json_add_text(json, "model_checksum", cage->model_checksum);
    if (cage->model[0] && cage->model_only_labels)
        cJSON_AddTrueToObject(json, "model_only_labels");
    for (const struct section *section = sections; section->name; section++) {
        bool is_simulator = strcmp(section->name, "simulator") == 0;
        if (section->shapes_results && (!is_simulator || cage->source.kind == SOURCE_SIMULATOR))
            add_section(json, section, (const char *)config + section->offset);
    }
    return json_finish(json);
}

char *provenance_json_of_learning(const struct config *config)
{
    cJSON *json = cJSON_CreateObject();
    for (const struct section *section = sections; section->name; section++)
        if (strcmp(section->name, "dictionary") == 0 || strcmp(section->name, "map") == 0)
            add_section(json, section, (const char *)config + section->offset);
    return json_finish(json);
}

char *provenance_json_on_hub(const char *hosts_json, const struct config *config,
                             const struct cage_config *cage)
{
    char *hubs_json = provenance_json(config, cage, false);
    cJSON *hubs = cJSON_Parse(hubs_json);
    cJSON *merged = cJSON_Parse(hosts_json);
    const cJSON *item;
    cJSON_ArrayForEach (item, hubs)
        if (strncmp(item->string, "dictionary.", strlen("dictionary.")) == 0) {
            cJSON_DeleteItemFromObjectCaseSensitive(merged, item->string);
            json_add_text(merged, item->string, item->valuestring);
        }
    cJSON_DeleteItemFromObjectCaseSensitive(merged, "cage.import");
    cJSON_Delete(hubs);
    free(hubs_json);
    return json_finish(merged);
}

bool provenance_read_cage(const char *text, struct cage_config *cage, struct audio_config *audio,
                          struct error *error)
{
    cJSON *json = cJSON_Parse(text);
    struct config *config = config_create();
    *cage = cage_config_default("");
    bool valid = true;
    for (const struct section *section = sections; section->name; section++)
        for (const struct setting *setting = section->settings; valid && setting->key; setting++) {
            char key[80];
            snprintf(key, sizeof key, "%s.%s", section->name, setting->key);
            bool is_wanted = strcmp(section->name, "audio") == 0 || section == detection_section ||
                             section == shapes_section ||
                             (section == cage_section && setting->type != SETTING_SOURCE &&
                              setting->type != SETTING_NAME);
            void *base = section == cage_section ? (void *)cage : (char *)config + section->offset;
            valid = !is_wanted || !json_text(json, key) ||
                    setting_parse(setting, json_text(json, key), base, error);
        }
    snprintf(cage->model_checksum, sizeof cage->model_checksum, "%s",
             json_text(json, "model_checksum") ? json_text(json, "model_checksum") : "");
    valid = valid && cage_config_resolve(cage, config, error);
    *audio = config->audio;
    config_destroy(config);
    cJSON_Delete(json);
    return valid || error_prefix(error, "the recording's stored settings");
}

static bool check_key(const cJSON *earlier, const cJSON *now, const char *key, struct error *error)
{
    const cJSON *was = json_field(earlier, key);
    const cJSON *is = json_field(now, key);
    if ((!was && !is) || cJSON_Compare(was, is, true))
        return true;
    if (strcmp(key, "segments") == 0)
        return error_set(error, "it was made %s --segments",
                         cJSON_IsTrue(was) ? "with" : "without");
    if (strcmp(key, "model_checksum") == 0)
        return error_set(error, "it was made with %s model", !was ? "no" : is ? "another" : "a");
    return error_set(error, "it was made with %s = %s", key,
                     json_text(earlier, key) ? json_text(earlier, key) : "another value");
}

static bool check_section(const cJSON *earlier, const cJSON *now, const struct section *section,
                          struct error *error)
{
    bool is_alike = true;
    for (const struct setting *setting = section->settings; is_alike && setting->key; setting++) {
        char *key = memory_format("%s.%s", section->name, setting->key);
        /* An earlier version may not have had it. */
        is_alike = !json_field(earlier, key) || check_key(earlier, now, key, error);
        free(key);
    }
    return is_alike;
}

bool provenance_check_alike(const char *earlier_text, const char *now_text, struct error *error)
{
    cJSON *earlier = cJSON_Parse(earlier_text);
    cJSON *now = cJSON_Parse(now_text);
    bool is_alike = check_key(earlier, now, "cage.preset", error) &&
                    check_key(earlier, now, "segments", error) &&
                    check_key(earlier, now, "model_checksum", error);
    is_alike = is_alike && check_section(earlier, now, detection_section, error) &&
               check_section(earlier, now, shapes_section, error);
    cJSON_Delete(earlier);
    cJSON_Delete(now);
    return is_alike;
}
