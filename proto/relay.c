#include "proto/relay.h"

#include "config/settings.h"
#include "core/memory.h"
#include "proto/metadata.h"
#include "proto/request.h"
#include "proto/timestamp.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_CONTOUR_POINTS = 20000,
    MAX_SETTINGS = 200,
};
static const double latest_time_s = 0x1p32;
static const double max_call_ms = 20000;

const char *const relayed_names[] = {"call",      "gap",   "dictionary", "recording",
                                     "listening", "trial", "mark",       NULL};

static double read_time(struct fields *fields, const cJSON *json, const char *key)
{
    double time_s = 0;
    field_require(fields, key,
                  timestamp_parse(field_text(fields, json, key, 40), &time_s) && time_s >= 0 &&
                      time_s < latest_time_s);
    return time_s;
}

static void read_measures(struct fields *fields, const cJSON *json, struct measures *measures)
{
    for (size_t i = 0; i < N_MEASURES; i++) {
        const char *name = measure_formats[i].name;
        measures->values[i] =
            isnan(json_number(json, name)) ? NAN : field_number(fields, json, name, -1e13, 1e13);
    }
    const char *jumps = json_field(json, "jump_class")
                            ? field_text(fields, json, "jump_class", sizeof measures->jump_class)
                            : "";
    field_require(fields, "jump_class", !jumps[strspn(jumps, "sud")]);
    memcpy(measures->jump_class, jumps, strlen(jumps) + 1);
    measures->harmonic = json_flag(json, "harmonic");
    measures->clipped = json_flag(json, "clipped");
}

static void read_call(struct fields *fields, const cJSON *json, struct relayed *relayed)
{
    struct call *call = &relayed->call;
    relayed->recording = field_whole(fields, json, "recording", 1);
    relayed->from_s = field_number(fields, json, "onset_s", 0, latest_time_s);
    relayed->to_s = field_number(fields, json, "offset_s", relayed->from_s,
                                 relayed->from_s + max_call_ms / 1e3);
    relayed->from_time_s = read_time(fields, json, "time");
    read_measures(fields, json, &call->measures);
    call->patch.duration_ms = (float)field_number(fields, json, "duration_ms", 0.01, max_call_ms);
    call->patch.grid_version = GRID_VERSION; /* a host of another is not admitted */
    relayed->packed_bytes =
        field_bytes(fields, json, "patch", relayed->packed_patch, sizeof relayed->packed_patch);

    call->contour_step_ms = field_number(fields, json, "contour_step_ms", 0, max_call_ms);
    const cJSON *contour = field_list(fields, json, "contour_hz", 0, MAX_CONTOUR_POINTS);
    call->contour_hz = NEW_ARRAY(float, (size_t)cJSON_GetArraySize(contour));
    const cJSON *point;
    cJSON_ArrayForEach (point, contour) {
        bool is_pitch =
            cJSON_IsNumber(point) && point->valuedouble >= 0 && point->valuedouble < 1e7;
        field_require(fields, "contour_hz", is_pitch || cJSON_IsNull(point));
        call->contour_hz[call->n_contour++] = is_pitch ? (float)point->valuedouble : NAN;
    }
}

static void read_gap(struct fields *fields, const cJSON *json, struct relayed *relayed)
{
    relayed->from_time_s = read_time(fields, json, "from");
    relayed->to_time_s = read_time(fields, json, "to");
    relayed->text = field_text(fields, json, "reason", NAME_BYTES);
    field_require(fields, "reason", is_name(relayed->text));
}

static void read_recording(struct fields *fields, const cJSON *json, struct relayed *relayed)
{
    relayed->recording = field_whole(fields, json, "recording", 1);
    relayed->from_time_s = field_number(fields, json, "start_time", 0, latest_time_s);
    relayed->preset = (enum preset)field_choice(fields, json, "preset", preset_names);
    relayed->channel = (int)field_number(fields, json, "channel", 1, 64);
    relayed->rate_hz = (uint32_t)field_number(fields, json, "rate_hz", 1, 1e7);
    relayed->squeakd = field_text(fields, json, "squeakd", NAME_BYTES);
    relayed->text = field_text(fields, json, "source", 2 * TEXT_BYTES);
    field_require(fields, "source", relayed->text[0]);
    field_require(fields, "squeakd", relayed->squeakd[0]);

    const cJSON *settings = json_field(json, "settings");
    relayed->dictionary = field_text(fields, settings, "cage.dictionary", 2 * NAME_BYTES);
    field_require(fields, "settings",
                  is_dotted_name(relayed->dictionary, 2 * NAME_BYTES) &&
                      cJSON_GetArraySize(settings) <= MAX_SETTINGS);
    relayed->details = cJSON_CreateObject();
    for (const cJSON *item = fields->bad ? NULL : settings->child; item; item = item->next)
        if (cJSON_IsString(item) && is_dotted_name(item->string, TEXT_BYTES) &&
            strlen(item->valuestring) < TEXT_BYTES)
            json_add_text(relayed->details, item->string, item->valuestring);
}

static void read_listening(struct fields *fields, const cJSON *json, struct relayed *relayed)
{
    relayed->recording = field_whole(fields, json, "recording", 1);
    relayed->from_s = field_number(fields, json, "from_s", 0, latest_time_s);
    relayed->to_s = field_number(fields, json, "to_s", relayed->from_s, latest_time_s);
    relayed->from_time_s = field_number(fields, json, "from_time", 0, latest_time_s);
    relayed->to_time_s = field_number(fields, json, "to_time", 0, latest_time_s);
}

static void read_note(struct fields *fields, const cJSON *json, struct relayed *relayed)
{
    bool is_mark = relayed->type == RELAYED_MARK;
    relayed->text = field_text(fields, json, is_mark ? "text" : "name", NOTE_BYTES);
    field_require(fields, is_mark ? "text" : "name", relayed->text[0]);
    relayed->from_time_s =
        field_number(fields, json, is_mark ? "time" : "from_time", 0, latest_time_s);
    relayed->to_time_s = isnan(json_number(json, "to_time"))
                             ? NAN
                             : field_number(fields, json, "to_time", 0, latest_time_s);
    relayed->details = cJSON_CreateObject();
    field_require(
        fields, "metadata",
        metadata_add_all(relayed->details, json_field(json, "metadata"), &(struct error){0}));
}

bool relayed_read(const cJSON *json, struct relayed *relayed, struct error *error)
{
    static void (*const readers[])(struct fields *, const cJSON *, struct relayed *) = {
        [RELAYED_CALL] = read_call,           [RELAYED_GAP] = read_gap,
        [RELAYED_RECORDING] = read_recording, [RELAYED_LISTENING] = read_listening,
        [RELAYED_TRIAL] = read_note,          [RELAYED_MARK] = read_note};
    struct fields fields = {0};
    *relayed = (struct relayed){
        .type = (enum relayed_type)field_choice(&fields, json, "type", relayed_names)};
    if (readers[relayed->type]) {
        relayed->cage = field_text(&fields, json, "cage", NAME_BYTES);
        field_require(&fields, "cage", is_name(relayed->cage));
        readers[relayed->type](&fields, json, relayed);
    }
    return !fields.bad || error_set(error, "\"%s\" is missing or wrong", fields.bad);
}

void relayed_free(struct relayed *relayed)
{
    cJSON_Delete(relayed->details);
    free(relayed->call.contour_hz);
}
