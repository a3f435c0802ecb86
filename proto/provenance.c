#include "proto/provenance.h"

#include "config/settings.h"
#include "proto/json.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void add_section(cJSON *json, const struct section *section, const void *base)
{
    for (const struct setting *setting = section->settings; setting->key; setting++) {
        char key[80];
        char value[TEXT_BYTES];
        snprintf(key, sizeof key, "%s.%s", section->name, setting->key);
        setting_value(setting, base, value, sizeof value);
        if (value[0])
            json_add_text(json, key, value);
    }
}

char *provenance_json(const struct config *config, const struct cage_config *cage,
                      bool has_given_segments)
{
    const struct detector_config *detector = &cage->detector;
    struct detection_overrides detection = {.low_hz = detector->low_hz,
                                            .high_hz = detector->high_hz,
                                            .min_duration_ms = detector->min_duration_ms,
                                            .max_duration_ms = detector->max_duration_ms,
                                            .gap_ms = detector->gap_ms,
                                            .threshold_db = detector->threshold_db};
    cJSON *json = cJSON_CreateObject();
    add_section(json, cage_section, cage);
    add_section(json, detection_section, &detection);
    cJSON_AddBoolToObject(json, "segments", has_given_segments);
    for (const struct section *section = sections; section->name; section++) {
        bool is_simulator = strcmp(section->name, "simulator") == 0;
        if (section->shapes_results && (!is_simulator || cage->source.kind == SOURCE_SIMULATOR))
            add_section(json, section, (const char *)config + section->offset);
    }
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
