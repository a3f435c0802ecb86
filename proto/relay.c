#include "proto/relay.h"

#include "config/settings.h"
#include "core/memory.h"
#include "core/spectrum/sensitivity.h"
#include "proto/dictionary_file.h"
#include "proto/fields.h"
#include "proto/metadata.h"
#include "proto/request.h"
#include "proto/timestamp.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_CONTOUR_POINTS = 20000,
    MAX_SETTINGS = 200,
};
static const double latest_time_s = 0x1p32;
static const double max_call_ms = 20000;
static const double max_clock_ratio = 100;

const char *const relayed_names[] = {"call",
                                     "gap",
                                     "dictionary",
                                     "recording",
                                     "listening",
                                     "trial",
                                     "mark",
                                     "interference",
                                     "removed_mark",
                                     "overheard",
                                     "pulse",
                                     "correction",
                                     "sensitivity",
                                     "notice",
                                     "removed_trial",
                                     "trigger",
                                     "trigger_retract",
                                     "decision",
                                     "retracted_decision",
                                     NULL};

/* Always with 15 digits: a hub finds the row that it already has by the exact time of its start. */
static void add_seconds(cJSON *json, const char *key, double seconds)
{
    char text[32];
    snprintf(text, sizeof text, "%.15g", seconds);
    cJSON_AddRawToObject(json, key, isnan(seconds) ? "null" : text);
}

static cJSON *of_cage(enum relayed_type type, const char *cage)
{
    cJSON *json = json_typed(relayed_names[type]);
    json_add_text(json, "cage", cage);
    return json;
}

char *relay_write_recording(const struct recording *recording)
{
    cJSON *json = of_cage(RELAYED_RECORDING, recording->cage);
    json_add_whole(json, "recording", recording->id);
    json_add_text(json, "source", recording->source);
    json_add_whole(json, "channel", (uint64_t)recording->channel);
    json_add_whole(json, "rate_hz", recording->rate_hz);
    json_add_text(json, "preset", preset_names[recording->preset]);
    add_seconds(json, "start_time", recording->start_time_s);
    if (recording->start_from)
        json_add_text(json, "start_from", recording->start_from);
    json_add_text(json, "squeakd", recording->squeakd);
    cJSON_AddRawToObject(json, "settings", recording->settings);
    return json_finish(json);
}

char *relay_write_listening(const char *cage, const struct listening *listening)
{
    cJSON *json = of_cage(RELAYED_LISTENING, cage);
    json_add_whole(json, "recording", listening->recording);
    add_seconds(json, "from_s", listening->from_s);
    add_seconds(json, "to_s", listening->to_s);
    add_seconds(json, "from_time", listening->from_time_s);
    add_seconds(json, "to_time", listening->to_time_s);
    add_seconds(json, "shift_s", listening->shift_s);
    return json_finish(json);
}

char *relay_write_sensitivity(const char *cage, const struct sensitivity *sensitivity)
{
    cJSON *json = of_cage(RELAYED_SENSITIVITY, cage);
    json_add_whole(json, "recording", sensitivity->recording);
    add_seconds(json, "from_s", sensitivity->from_s);
    add_seconds(json, "to_s", sensitivity->to_s);
    json_add_rounded(json, "faintest_dbfs", sensitivity->faintest_dbfs, 1);
    return json_finish(json);
}

char *relay_write_trial(const struct trial *trial)
{
    cJSON *json = of_cage(RELAYED_TRIAL, trial->cage);
    json_add_text(json, "name", trial->name);
    add_seconds(json, "from_time", trial->from_time_s);
    add_seconds(json, "to_time", trial->to_time_s);
    add_seconds(json, "from_shift_s", trial->from_shift_s);
    add_seconds(json, "to_shift_s", trial->to_shift_s);
    cJSON_AddRawToObject(json, "metadata", trial->metadata);
    return json_finish(json);
}

char *relay_write_removed_trial(const struct trial *trial)
{
    cJSON *json = of_cage(RELAYED_REMOVED_TRIAL, trial->cage);
    add_seconds(json, "from_time", trial->from_time_s);
    return json_finish(json);
}

char *relay_write_mark(const struct mark *mark, bool is_removed)
{
    cJSON *json = of_cage(is_removed ? RELAYED_REMOVED_MARK : RELAYED_MARK, mark->cage);
    add_seconds(json, "time", mark->time_s);
    json_add_text(json, "text", mark->text);
    return json_finish(json);
}

char *relay_write_decision(const struct decision *decision, const char *settings,
                           bool is_retraction)
{
    cJSON *json =
        json_typed(relayed_names[is_retraction ? RELAYED_RETRACTED_DECISION : RELAYED_DECISION]);
    json_add_decision_row(json, decision);
    json_add_whole(json, "rule", decision->rule);
    if (settings)
        cJSON_AddRawToObject(json, "settings", settings);
    return json_finish(json);
}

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
    if (json_field(json, "shape"))
        measures->shape = (enum call_shape)field_choice(fields, json, "shape", call_shape_names);
    if (json_field(json, "rat_class"))
        measures->rat_class =
            (enum rat_class)field_choice(fields, json, "rat_class", rat_class_names);
    measures->harmonic = json_flag(json, "harmonic");
    measures->clipped = json_flag(json, "clipped");
    measures->overlapped = json_flag(json, "overlapped");
    measures->cut_short = json_flag(json, "cut_short");
}

static double read_seconds(struct fields *fields, const cJSON *json, const char *key)
{
    return field_number(fields, json, key, 0, latest_time_s);
}

static double read_shift(struct fields *fields, const cJSON *json, const char *key)
{
    return field_number(fields, json, key, -latest_time_s, latest_time_s);
}

static const char *read_filled_text(struct fields *fields, const cJSON *json, const char *key,
                                    size_t bytes)
{
    const char *text = field_text(fields, json, key, bytes);
    field_require(fields, key, text[0]);
    return text;
}

/* These three take null, or no field, for what is not known. */
static double read_optional(struct fields *fields, const cJSON *json, const char *key, double min,
                            double max)
{
    return isnan(json_number(json, key)) ? NAN : field_number(fields, json, key, min, max);
}

static int read_label(struct fields *fields, const cJSON *json, const char *key)
{
    return (int)fmax(0, read_optional(fields, json, key, 1, MAX_VERSION_OR_LABEL));
}

static void copy_optional(struct fields *fields, const cJSON *json, const char *key, char *text,
                          size_t bytes)
{
    snprintf(text, bytes, "%s", json_text(json, key) ? field_text(fields, json, key, bytes) : "");
}

/* A hub cannot label what was cut short, since it has too little of the call. */
static void read_labelling(struct fields *fields, const cJSON *json, struct labelling *labelling)
{
    labelling->learned_label = labelling->match.label = read_label(fields, json, "label");
    if (labelling->match.label == NO_LABEL)
        return;
    labelling->match.similarity = (float)read_optional(fields, json, "similarity", -1, 1);
    labelling->match.outlier = json_flag(json, "outlier");
    labelling->rejected = json_flag(json, "rejected");
    labelling->version = read_label(fields, json, "version");
    copy_optional(fields, json, "dictionary", labelling->dictionary, sizeof labelling->dictionary);
    field_require(fields, "dictionary", labelling->dictionary[0]);
    copy_optional(fields, json, "name", labelling->name, sizeof labelling->name);
}

static void read_contour(struct fields *fields, const cJSON *json, struct relayed *relayed)
{
    struct call_row *call = &relayed->call;
    call->contour_step_ms = field_number(fields, json, "contour_step_ms", 0, max_call_ms);
    const cJSON *points = field_list(fields, json, "contour_hz", 0, MAX_CONTOUR_POINTS);
    float *contour_hz = NEW_ARRAY(float, (size_t)cJSON_GetArraySize(points));
    call->contour_hz = relayed->owned = contour_hz;
    const cJSON *point;
    cJSON_ArrayForEach (point, points) {
        bool is_pitch =
            cJSON_IsNumber(point) && point->valuedouble >= 0 && point->valuedouble < 1e7;
        field_require(fields, "contour_hz", is_pitch || cJSON_IsNull(point));
        contour_hz[call->n_contour++] = is_pitch ? (float)point->valuedouble : NAN;
    }
}

static void read_call(struct fields *fields, const cJSON *json, struct relayed *relayed)
{
    struct call_row *call = &relayed->call;
    call->id = field_whole(fields, json, "call", 1);
    call->recording = field_whole(fields, json, "recording", 1);
    call->onset_s = read_seconds(fields, json, "onset_s");
    call->offset_s =
        field_number(fields, json, "offset_s", call->onset_s, call->onset_s + max_call_ms / 1e3);
    call->time_s = read_time(fields, json, "time");
    read_measures(fields, json, &call->measures);
    if (call->measures.cut_short)
        read_labelling(fields, json, &call->labelling);
    field_number(fields, json, "duration_ms", 0.01, max_call_ms);
    relayed->packed_bytes =
        field_bytes(fields, json, "patch", relayed->packed_patch, sizeof relayed->packed_patch);
    /* A host of an earlier release sends none. */
    if (json_field(json, "texture"))
        field_require(fields, "texture",
                      field_bytes(fields, json, "texture", (uint8_t *)&relayed->texture,
                                  sizeof relayed->texture) == sizeof relayed->texture);
    read_contour(fields, json, relayed);
}

static void read_gap(struct fields *fields, const cJSON *json, struct relayed *relayed)
{
    struct gap *gap = &relayed->gap;
    gap->from_time_s = read_time(fields, json, "from");
    gap->to_time_s = read_time(fields, json, "to");
    snprintf(gap->reason, sizeof gap->reason, "%s",
             field_text(fields, json, "reason", sizeof gap->reason));
    field_require(fields, "reason", is_name(gap->reason));
}

/* Only the texts with plain keys, which is all that a host writes there. */
static char *clean_settings(const cJSON *settings)
{
    cJSON *kept = cJSON_CreateObject();
    const cJSON *item;
    cJSON_ArrayForEach (item, settings)
        if (cJSON_IsString(item) && is_dotted_name(item->string, TEXT_BYTES) &&
            strlen(item->valuestring) < TEXT_BYTES)
            json_add_text(kept, item->string, item->valuestring);
    return json_finish(kept);
}

static void read_recording(struct fields *fields, const cJSON *json, struct relayed *relayed)
{
    struct recording *recording = &relayed->recording;
    recording->id = field_whole(fields, json, "recording", 1);
    recording->start_time_s = read_seconds(fields, json, "start_time");
    recording->preset = (enum preset)field_choice(fields, json, "preset", preset_names);
    recording->channel = (int)field_number(fields, json, "channel", 1, 64);
    recording->rate_hz = (uint32_t)field_number(fields, json, "rate_hz", 1, 1e7);
    recording->squeakd = read_filled_text(fields, json, "squeakd", NAME_BYTES);
    recording->source = read_filled_text(fields, json, "source", 2 * TEXT_BYTES);
    if (json_field(json, "start_from"))
        recording->start_from = read_filled_text(fields, json, "start_from", NAME_BYTES);

    const cJSON *settings = json_field(json, "settings");
    recording->dictionary = field_text(fields, settings, "cage.dictionary", 2 * NAME_BYTES);
    field_require(fields, "settings",
                  is_dotted_name(recording->dictionary, 2 * NAME_BYTES) &&
                      cJSON_GetArraySize(settings) <= MAX_SETTINGS);
    recording->settings = relayed->owned = clean_settings(fields->bad ? NULL : settings);
}

static void read_listening(struct fields *fields, const cJSON *json, struct relayed *relayed)
{
    struct listening *listening = &relayed->listening;
    listening->recording = field_whole(fields, json, "recording", 1);
    listening->from_s = read_seconds(fields, json, "from_s");
    listening->to_s = field_number(fields, json, "to_s", listening->from_s, latest_time_s);
    listening->from_time_s = read_seconds(fields, json, "from_time");
    listening->to_time_s = read_seconds(fields, json, "to_time");
    /* A step of the clock begins another stretch, so a true one lasts about as long as its audio. A
     * false one could spread over decades, and every report would go through all their hours. */
    double max_length_s = max_clock_ratio * (listening->to_s - listening->from_s + 1);
    field_require(fields, "to_time",
                  fabs(listening->to_time_s - listening->from_time_s) <= max_length_s);
    listening->shift_s = read_shift(fields, json, "shift_s");
}

static void read_sensitivity(struct fields *fields, const cJSON *json, struct relayed *relayed)
{
    struct sensitivity *row = &relayed->sensitivity;
    row->recording = field_whole(fields, json, "recording", 1);
    row->from_s = read_seconds(fields, json, "from_s");
    row->to_s =
        field_number(fields, json, "to_s", row->from_s, row->from_s + SENSITIVITY_PERIOD_S + 1);
    row->faintest_dbfs = field_number(fields, json, "faintest_dbfs", -1000, 1000);
}

static void read_trial(struct fields *fields, const cJSON *json, struct relayed *relayed)
{
    struct trial *trial = &relayed->trial;
    trial->name = read_filled_text(fields, json, "name", NOTE_BYTES);
    trial->from_time_s = read_seconds(fields, json, "from_time");
    trial->to_time_s =
        isnan(json_number(json, "to_time")) ? NAN : read_seconds(fields, json, "to_time");
    trial->from_shift_s = read_shift(fields, json, "from_shift_s");
    trial->to_shift_s = read_shift(fields, json, "to_shift_s");
    cJSON *metadata = cJSON_CreateObject();
    field_require(fields, "metadata",
                  metadata_add_all(metadata, json_field(json, "metadata"), &(struct error){0}));
    trial->metadata = relayed->owned = json_finish(metadata);
}

static void read_removed_trial(struct fields *fields, const cJSON *json, struct relayed *relayed)
{
    relayed->trial.from_time_s = read_seconds(fields, json, "from_time");
}

static void read_mark(struct fields *fields, const cJSON *json, struct relayed *relayed)
{
    relayed->mark.text = read_filled_text(fields, json, "text", NOTE_BYTES);
    relayed->mark.time_s = read_seconds(fields, json, "time");
}

static void read_interference(struct fields *fields, const cJSON *json, struct relayed *relayed)
{
    relayed->false_call.recording = field_whole(fields, json, "recording", 1);
    relayed->false_call.onset_s = read_seconds(fields, json, "onset_s");
}

static int read_word(struct fields *fields, const cJSON *json, const char *key,
                     const char *const *words, int count)
{
    for (int i = 0; json_text(json, key) && i < count; i++)
        if (words[i] && strcmp(json_text(json, key), words[i]) == 0)
            return i;
    field_require(fields, key, false);
    return 0;
}

static void read_decision(struct fields *fields, const cJSON *json, struct relayed *relayed)
{
    struct decision *decision = &relayed->decision;
    *decision =
        (struct decision){.rule = field_whole(fields, json, "rule", 0),
                          .recording = field_whole(fields, json, "recording", 1),
                          .call = field_whole(fields, json, "call", 1),
                          .onset_s = read_seconds(fields, json, "onset_s"),
                          .fired_s = read_seconds(fields, json, "fired_s"),
                          .time_s = read_time(fields, json, "time"),
                          .outcome = (enum trigger_outcome)read_word(
                              fields, json, "outcome", trigger_outcome_names, N_TRIGGER_OUTCOMES),
                          .pitch_hz = read_optional(fields, json, "pitch_hz", 0, 1e7),
                          .level_dbfs = read_optional(fields, json, "level_dbfs", -1000, 1000),
                          .min_hz = read_optional(fields, json, "min_hz", 0, 1e7),
                          .max_hz = read_optional(fields, json, "max_hz", 0, 1e7),
                          .label = read_label(fields, json, "label"),
                          .confidence = read_optional(fields, json, "confidence", 0, 1),
                          .delay_ms = read_optional(fields, json, "delay_ms", -1e13, 1e13),
                          .is_retracted = json_flag(json, "retracted")};
    if (json_text(json, "delivery"))
        decision->delivery =
            (enum delivery)read_word(fields, json, "delivery", delivery_names, N_DELIVERIES);
    copy_optional(fields, json, "trigger", decision->trigger, sizeof decision->trigger);
    field_require(fields, "trigger", is_name(decision->trigger));
    copy_optional(fields, json, "name", decision->name, sizeof decision->name);
    copy_optional(fields, json, "output", decision->output, sizeof decision->output);
    field_require(fields, "output", !decision->output[0] || is_name(decision->output));

    const cJSON *settings = json_field(json, "settings");
    field_require(fields, "settings",
                  !settings ||
                      (cJSON_IsObject(settings) && cJSON_GetArraySize(settings) <= MAX_SETTINGS));
    if (settings && !fields->bad)
        relayed->rule_settings = relayed->owned = clean_settings(settings);
}

bool relayed_read(const cJSON *json, struct relayed *relayed, struct error *error)
{
    static void (*const readers[])(struct fields *, const cJSON *, struct relayed *) = {
        [RELAYED_DECISION] = read_decision,
        [RELAYED_RETRACTED_DECISION] = read_decision,
        [RELAYED_REMOVED_TRIAL] = read_removed_trial,
        [RELAYED_CALL] = read_call,
        [RELAYED_GAP] = read_gap,
        [RELAYED_RECORDING] = read_recording,
        [RELAYED_LISTENING] = read_listening,
        [RELAYED_SENSITIVITY] = read_sensitivity,
        [RELAYED_TRIAL] = read_trial,
        [RELAYED_MARK] = read_mark,
        [RELAYED_REMOVED_MARK] = read_mark,
        [RELAYED_INTERFERENCE] = read_interference};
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
    free(relayed->owned);
}
