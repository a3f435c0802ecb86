#include "proto/model_file.h"

#include "core/memory.h"
#include "core/text.h"
#include "proto/fields.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    PERCEPTRON_FORMAT = 1,
    FORMAT_VERSION = 2,
    MAX_VALUES = 20000,
};
static const char format_name[] = "squeakd model";
/* Training stays far below these. */
static const float max_weight = 100;
static const float max_perceptron_weight = 1e6F;

/* All that change what a model hears. */
const char *const model_setting_keys[N_MODEL_SETTINGS] = {
    "low_hz", "high_hz", "min_duration_ms", "max_duration_ms", "gap_ms", "threshold_db"};

static double setting_of(const struct detector_config *config, size_t index)
{
    const double values[N_MODEL_SETTINGS] = {config->low_hz,          config->high_hz,
                                             config->min_duration_ms, config->max_duration_ms,
                                             config->gap_ms,          config->threshold_db};
    return values[index];
}

bool model_file_fits(const struct model_file *file, const struct cage_config *cage,
                     struct error *error)
{
    if ((int)file->preset != cage->preset)
        return error_set(error, "a model for the preset %s, and not %s", preset_names[file->preset],
                         preset_names[cage->preset]);
    for (size_t i = 0; i < N_MODEL_SETTINGS; i++)
        if (fabs(file->detection[i] - setting_of(&cage->detector, i)) > 0.001)
            return error_set(
                error,
                "it was trained with detection.%s = %g, and not %g; set that, or train it again",
                model_setting_keys[i], file->detection[i], setting_of(&cage->detector, i));
    return true;
}

/* Of the values as they are parsed, so that spacing and line ends do not count. */
static void find_checksum(const cJSON *json, char checksum[MODEL_ID_BYTES])
{
    char *text = cJSON_PrintUnformatted(json);
    snprintf(checksum, MODEL_ID_BYTES, "%016" PRIx64, text_hash(0, text));
    free(text);
}

static void add_network(cJSON *json, const struct model *model)
{
    json_add_rounded(json, "gap_ms", model->decoding.gap, 3);
    json_add_rounded(json, "min_duration_ms", model->decoding.min_length, 3);
    json_add_rounded(json, "min_evidence", model->decoding.min_evidence, 3);
    /* The weights are written as they lie in memory, which is alike on every little-endian machine.
     */
    json_add_hex(json, "weights", (const uint8_t *)&model->network, sizeof model->network,
                 "0123456789abcdef");
}

char *model_file_write(const struct model *model, const struct cage_config *cage, const char *types)
{
    cJSON *json = json_typed(format_name);
    json_add_whole(json, "format", FORMAT_VERSION);
    json_add_text(json, "preset", preset_names[cage->preset]);
    cJSON *detection = cJSON_AddObjectToObject(json, "detection");
    for (size_t i = 0; i < N_MODEL_SETTINGS; i++)
        json_add_rounded(detection, model_setting_keys[i], setting_of(&cage->detector, i), 3);
    if (model->kind == MODEL_NETWORK)
        add_network(json, model);
    if (types)
        cJSON_AddRawToObject(json, "types", types);
    char *text = json_finish(json);
    json = cJSON_Parse(text);
    free(text);
    char checksum[MODEL_ID_BYTES];
    find_checksum(json, checksum);
    json_add_text(json, "checksum", checksum);
    return json_finish(json);
}

static void read_model(struct fields *fields, const cJSON *json, struct model *model)
{
    bool is_perceptron = json_number(json, "format") == PERCEPTRON_FORMAT;
    if (!is_perceptron && !json_field(json, "weights"))
        return;
    model->kind = is_perceptron ? MODEL_PERCEPTRON : MODEL_NETWORK;
    float step_ms = is_perceptron ? STEP_MS : 1;
    model->decoding = (struct decoding){
        .gap = (float)field_number(fields, json, "gap_ms", 0, MAX_MODEL_GAP_MS) / step_ms,
        .min_length = (float)field_number(fields, json, "min_duration_ms", 0, 1e5) / step_ms,
        .min_evidence = (float)field_number(fields, json, "min_evidence", 0, 1e5),
        .weighs_silence = !is_perceptron};
    float *weights = is_perceptron ? (float *)&model->perceptron : model->network.weights;
    size_t bytes = is_perceptron ? sizeof model->perceptron : sizeof model->network;
    field_require(fields, "weights",
                  field_bytes(fields, json, "weights", (uint8_t *)weights, bytes) == bytes);
    for (size_t i = 0; i < bytes / sizeof *weights; i++)
        field_require(fields, "weights",
                      fabsf(weights[i]) < (is_perceptron ? max_perceptron_weight : max_weight));
}

static bool read_types(const cJSON *types, struct model_file *file, struct error *error)
{
    char *text = cJSON_PrintUnformatted(types);
    bool valid =
        dictionary_file_read(text, &file->types, error) &&
        (file->types.preset == file->preset || error_set(error, "its types are of another preset"));
    free(text);
    return valid;
}

static bool read_file(cJSON *json, struct model_file *file, struct error *error)
{
    if (!json_text(json, "type") || strcmp(json_text(json, "type"), format_name) != 0)
        return error_set(error, "not a model from \"squeakd train\", or only part of one");
    if (json_number(json, "format") != FORMAT_VERSION &&
        json_number(json, "format") != PERCEPTRON_FORMAT)
        return error_set(error, "the model is from another version of squeakd; train it again");
    struct fields fields = {0};
    cJSON *checksum = cJSON_DetachItemFromObjectCaseSensitive(json, "checksum");
    find_checksum(json, file->checksum);
    field_require(&fields, "checksum",
                  cJSON_IsString(checksum) && strcmp(checksum->valuestring, file->checksum) == 0);
    cJSON_Delete(checksum);
    file->preset = (enum preset)field_choice(&fields, json, "preset", preset_names);
    for (size_t i = 0; i < N_MODEL_SETTINGS; i++)
        file->detection[i] =
            field_number(&fields, json_field(json, "detection"), model_setting_keys[i], -1e6, 1e6);
    read_model(&fields, json, &file->model);
    if (fields.bad)
        return error_set(error, "the model is damaged: \"%s\" is missing or wrong", fields.bad);
    return !json_field(json, "types") || read_types(json_field(json, "types"), file, error);
}

struct model_file *model_file_read(const char *text, struct error *error)
{
    struct model_file *file = NEW(struct model_file);
    cJSON *json =
        json_count_values(text) <= MAX_VALUES ? cJSON_ParseWithOpts(text, NULL, true) : NULL;
    bool valid = read_file(json, file, error);
    cJSON_Delete(json);
    if (valid)
        return file;
    model_file_destroy(file);
    return NULL;
}

void model_file_destroy(struct model_file *file)
{
    if (file)
        dictionary_file_free(&file->types);
    free(file);
}
