#include "proto/early_types_json.h"

enum {
    /* Raise this whenever the steps of a start, or the meaning of the weights, change. */
    EARLY_FORMAT = 1,
};
static const char hex_digits[] = "0123456789abcdef";

void json_add_early_types(cJSON *dictionary, const struct early_types *early)
{
    cJSON *json = cJSON_AddObjectToObject(dictionary, "early");
    json_add_whole(json, "format", EARLY_FORMAT);
    cJSON_AddNumberToObject(json, "weight_step", early->weight_step);
    cJSON *types = cJSON_AddArrayToObject(json, "types");
    for (const struct early_type *type = early->types; type < early->types + early->n; type++) {
        cJSON *item = json_append_object(types);
        json_add_whole(item, "label", (uint64_t)type->label);
        json_add_hex(item, "weights", (const uint8_t *)type->weights, sizeof type->weights,
                     hex_digits);
        cJSON_AddItemToObject(item, "biases", cJSON_CreateFloatArray(type->biases, START_STEPS));
        json_add_hex(item, "usual", (const uint8_t *)type->usual, sizeof type->usual, hex_digits);
        cJSON_AddItemToObject(item, "max_distances",
                              cJSON_CreateFloatArray(type->max_distances, START_STEPS));
    }
}

static void read_cells(struct fields *fields, const cJSON *json, const char *key, void *cells)
{
    size_t bytes = (size_t)START_STEPS * GRID_ROWS;
    field_require(fields, key, field_bytes(fields, json, key, cells, bytes) == bytes);
}

struct early_types *field_early_types(struct fields *fields, const cJSON *dictionary,
                                      int next_label)
{
    const cJSON *json = json_field(dictionary, "early");
    if (!json || field_number(fields, json, "format", 1, 1e9) != EARLY_FORMAT)
        return NULL;
    const cJSON *types = field_list(fields, json, "types", 1, MAX_TYPES);
    struct early_types *early = early_types_create((size_t)cJSON_GetArraySize(types));
    early->weight_step = (float)field_number(fields, json, "weight_step", 0, 1e3);
    struct early_type *type = early->types;
    const cJSON *item;
    cJSON_ArrayForEach (item, types) {
        type->label = (int)field_number(fields, item, "label", 1, next_label - 1);
        read_cells(fields, item, "weights", type->weights);
        field_floats(fields, item, "biases", type->biases, START_STEPS, -1e6, 1e6);
        read_cells(fields, item, "usual", type->usual);
        field_floats(fields, item, "max_distances", type->max_distances, START_STEPS, 1e-6, 3);
        type++;
    }
    return early;
}
