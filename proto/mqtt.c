#include "proto/mqtt.h"

#include "config/settings.h"
#include "core/memory.h"
#include "proto/dictionary_file.h"
#include "proto/fields.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    STORE_ID_CHARACTERS = 8,
};
static const char topic_root[] = "squeakd/";

char *mqtt_dictionary_topic(enum preset preset, const char *name)
{
    return memory_format("labels/%s/%s", preset_names[preset], name);
}

char *mqtt_progress_topic(const char *host)
{
    return memory_format("progress/%s", host);
}

char *mqtt_payload(const char *object, struct origin origin, const struct outbox_order *order,
                   const void *packed_patch, size_t packed_bytes, const struct texture *texture)
{
    cJSON *envelope = cJSON_CreateObject();
    if (packed_bytes) {
        json_add_hex(envelope, "patch", packed_patch, packed_bytes, "0123456789ABCDEF");
        json_add_hex(envelope, "texture", (const void *)texture, sizeof *texture,
                     "0123456789ABCDEF");
    }
    json_add_text(envelope, "host", origin.host);
    json_add_text(envelope, "store", origin.store);
    if (order) {
        json_add_whole(envelope, "position", order->position);
        json_add_whole(envelope, "after", order->after);
    }
    /* Joined as text, so that an event reaches the broker exactly as subscribers got it. */
    char *added = json_finish(envelope);
    char *text = memory_format("%.*s,%s", (int)strlen(object) - 1, object, added + 1);
    free(added);
    utf8_repair(text);
    return text;
}

bool mqtt_read_origin(const cJSON *json, const char *topic, struct origin *origin,
                      struct error *error)
{
    struct fields fields = {0};
    origin->host = field_text(&fields, json, "host", NAME_BYTES);
    origin->store = field_text(&fields, json, "store", NAME_BYTES);
    char start[sizeof topic_root + NAME_BYTES];
    snprintf(start, sizeof start, "%s%.32s/", topic_root, origin->host);
    return (is_name(origin->host) && is_name(origin->store) &&
            strlen(origin->store) == STORE_ID_CHARACTERS &&
            strncmp(topic, start, strlen(start)) == 0) ||
           error_set(error, "it is not a JSON object of up to 1 MB with that host and a store");
}

bool mqtt_read_order(const cJSON *json, struct outbox_order *order, struct error *error)
{
    struct fields fields = {0};
    order->after = field_whole(&fields, json, "after", 0);
    order->position = field_whole(&fields, json, "position", (double)order->after + 1);
    return !fields.bad || error_set(error, "\"%s\" is missing or wrong", fields.bad);
}

static void write_versions(cJSON *list, const struct host_status *status)
{
    for (size_t i = 0; i < status->n_versions; i++) {
        const struct version_in_use *version = &status->versions[i];
        cJSON *json = json_append_object(list);
        json_add_text(json, "dictionary", version->dictionary);
        json_add_text(json, "preset", preset_names[version->preset]);
        json_add_whole(json, "version", (uint64_t)version->issued.version);
        json_add_whole(json, "next_label", (uint64_t)version->issued.next_label);
    }
}

/* Wrong ones are left out. Half of all numbers must remain for the hub to go on with. */
static void read_versions(const cJSON *json, struct host_status *status)
{
    const cJSON *list = field_list(&(struct fields){0}, json, "dictionaries", 0, MAX_CAGES);
    const cJSON *item;
    cJSON_ArrayForEach (item, list) {
        struct fields fields = {0};
        struct version_in_use *version = &status->versions[status->n_versions];
        snprintf(version->dictionary, sizeof version->dictionary, "%s",
                 field_text(&fields, item, "dictionary", sizeof version->dictionary));
        version->preset = (enum preset)field_choice(&fields, item, "preset", preset_names);
        double max = MAX_VERSION_OR_LABEL / 2.0;
        version->issued = (struct issued){(int)field_number(&fields, item, "version", 1, max),
                                          (int)field_number(&fields, item, "next_label", 1, max)};
        status->n_versions += !fields.bad;
    }
}

char *host_status_write(struct origin origin, const struct host_status *status,
                        const struct cage_reports *cages)
{
    cJSON *json = json_typed("host");
    json_add_text(json, "host", origin.host);
    json_add_text(json, "store", origin.store);
    cJSON_AddBoolToObject(json, "online", status->is_online);
    if (status->is_online) {
        json_add_text(json, "hub", status->hub);
        json_add_whole(json, "protocol", PROTOCOL_VERSION);
        json_add_whole(json, "grid", GRID_VERSION);
        json_add_rounded(json, "sent", status->sent_position, 0);
        json_add_rounded(json, "free_mb", status->free_mb, 0);
        write_versions(cJSON_AddArrayToObject(json, "dictionaries"), status);
        json_add_cage_reports(json, cages);
    }
    return json_finish(json);
}

bool host_status_read(const cJSON *json, struct host_status *status, struct cage_reports *cages,
                      struct error *error)
{
    *status = (struct host_status){
        .is_online = json_flag(json, "online"),
        .hub = json_text(json, "hub"),
        .sent_position = json_number(json, "sent"),
        .free_mb = json_number(json, "free_mb"),
        .is_compatible = json_number(json, "protocol") == PROTOCOL_VERSION &&
                         json_number(json, "grid") == GRID_VERSION &&
                         cJSON_IsArray(json_field(json, "dictionaries")),
    };
    read_versions(json, status);
    struct fields fields = {0};
    const cJSON *list = field_list(&fields, json, "cages", 0, MAX_CAGES);
    const cJSON *item;
    cJSON_ArrayForEach (item, list) {
        const char *name = field_text(&fields, item, "cage", NAME_BYTES);
        if (!is_name(name))
            return error_set(error, "a cage's name has " NAME_RULE);
        struct cage_report report = {.cage = cage_id_of(name, "")};
        cage_report_read(item, &report);
        cage_reports_add(cages, &report);
    }
    return true;
}

char *hub_progress_write(const char *store, struct hub_progress progress)
{
    cJSON *json = json_typed("progress");
    json_add_text(json, "store", store);
    json_add_whole(json, "after", progress.position);
    json_add_whole(json, "room", progress.n_allowed);
    cJSON_AddBoolToObject(json, "resend", progress.wants_resend);
    return json_finish(json);
}

bool hub_progress_read(const char *text, const char *store, struct hub_progress *progress)
{
    struct fields fields = {0};
    cJSON *json = strlen(text) < TEXT_BYTES ? cJSON_Parse(text) : NULL;
    *progress = (struct hub_progress){.position = field_whole(&fields, json, "after", 0),
                                      .n_allowed = field_whole(&fields, json, "room", 1),
                                      .wants_resend = json_flag(json, "resend")};
    bool is_ours = strcmp(field_text(&fields, json, "store", NAME_BYTES), store) == 0;
    cJSON_Delete(json);
    return is_ours && !fields.bad;
}
