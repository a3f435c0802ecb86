#include "proto/call_row.h"

static void add_labelling(cJSON *json, const struct labelling *labelling)
{
    bool is_labelled = labelling->match.label != NO_LABEL;
    json_add_id(json, "label", (uint64_t)labelling->match.label);
    json_add_rounded(json, "similarity", is_labelled ? labelling->match.similarity : NAN,
                     SIMILARITY_DECIMALS);
    cJSON_AddBoolToObject(json, "outlier", labelling->match.outlier);
    json_add_text(json, "dictionary", is_labelled ? labelling->dictionary : NULL);
    json_add_id(json, "version", (uint64_t)labelling->version);
    if (labelling->name[0] || labelling->spread_name[0])
        json_add_text(json, "name", labelling->name[0] ? labelling->name : labelling->spread_name);
    if (labelling->rejected)
        cJSON_AddTrueToObject(json, "rejected");
}

static void add_measures(cJSON *json, const struct measures *measures)
{
    bool is_whistle = measures->jump_class[0];
    for (size_t i = 0; i < N_MEASURES; i++)
        if (!is_whistle || !measure_formats[i].is_song_only)
            json_add_rounded(json, measure_formats[i].name, measures->values[i],
                             measure_formats[i].decimals);
    if (is_whistle)
        json_add_text(json, "jump_class", measures->jump_class);
    if (measures->shape)
        json_add_text(json, "shape", call_shape_names[measures->shape]);
    if (measures->rat_class)
        json_add_text(json, "rat_class", rat_class_names[measures->rat_class]);
    cJSON_AddBoolToObject(json, "harmonic", measures->harmonic);
    cJSON_AddBoolToObject(json, "clipped", measures->clipped);
    if (measures->overlapped)
        cJSON_AddTrueToObject(json, "overlapped");
    if (measures->cut_short)
        cJSON_AddTrueToObject(json, "cut_short");
}

static void add_place(cJSON *json, const struct call_row *row)
{
    json_add_text(json, "cage", row->cage.name);
    json_add_whole(json, "call", row->id);
    json_add_whole(json, "recording", row->recording);
    json_add_rounded(json, "onset_s", row->onset_s, ONSET_DECIMALS);
    json_add_rounded(json, "offset_s", row->offset_s, ONSET_DECIMALS);
    json_add_time(json, "time", row->time_s);
    if (row->has_guessed_time)
        cJSON_AddTrueToObject(json, "time_is_guess");
    if (row->best_channel)
        json_add_whole(json, "best_channel", (uint64_t)row->best_channel);
}

static void add_contour(cJSON *json, const struct call_row *row)
{
    json_add_rounded(json, "contour_step_ms", row->contour_step_ms, 4);
    json_add_floats(json, "contour_hz", row->contour_hz, row->n_contour, 1, 1, 0);
}

void json_add_call(cJSON *object, const struct call_row *row)
{
    add_place(object, row);
    add_labelling(object, &row->labelling);
    add_measures(object, &row->measures);
    add_contour(object, row);
}

void json_add_overheard(cJSON *object, const struct call_row *row)
{
    add_place(object, row);
    json_add_text(object, "from_cage", row->from.cage);
    json_add_whole(object, "from_channel", (uint64_t)row->from.channel);
    json_add_id(object, "from_call", row->from.call);
    json_add_rounded(object, "down_db", row->from.down_db, 1);
    add_contour(object, row);
}

cJSON *stored_call_json(const struct stored_call *call)
{
    cJSON *json = json_typed("call");
    json_add_whole(json, "seq", call->seq);
    json_add_call(json, &call->row);
    json_add_id(json, "announced_label", (uint64_t)call->announced_label);
    if (!call->row.labelling.rejected)
        cJSON_AddFalseToObject(json, "rejected");
    if (call->rejected_for)
        json_add_text(json, "rejected_for", call->rejected_for);
    if (call->row.is_drawn)
        cJSON_AddTrueToObject(json, "corrected");
    json_add_text(json, "name", call->name);
    json_add_text(json, "spread_name", call->spread_name);
    return json;
}
