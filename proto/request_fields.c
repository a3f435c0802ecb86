#include "proto/request_fields.h"

#include "proto/fields.h"
#include "proto/timestamp.h"

#include <limits.h>
#include <string.h>

bool read_whole(const cJSON *json, const char *key, double min, double max, uint64_t *value,
                struct refusal *refusal)
{
    const cJSON *item = json_field(json, key);
    if (item && !json_is_whole(item, min, max))
        return refuse(refusal, "bad_field", "%s must be a whole number from %.0f to %.0f", key, min,
                      max);
    if (item)
        *value = (uint64_t)item->valuedouble;
    return true;
}

bool read_label(const cJSON *json, const char *key, int *label, struct refusal *refusal)
{
    uint64_t value = NO_LABEL;
    bool valid = read_whole(json, key, 1, INT_MAX, &value, refusal);
    *label = (int)value;
    return valid;
}

bool read_text(const cJSON *json, const char *key, char *value, size_t bytes,
               struct refusal *refusal)
{
    if (!json_field(json, key))
        return true;
    struct fields fields = {0};
    const char *text = field_text(&fields, json, key, bytes);
    if (fields.bad)
        return refuse(refusal, "bad_field",
                      "%s must be text of at most %zu bytes, without control characters", key,
                      bytes - 1);
    memcpy(value, text, strlen(text) + 1);
    return true;
}

bool read_time(const cJSON *json, const char *key, double *unix_s, struct refusal *refusal)
{
    const char *text = json_text(json, key);
    return !json_field(json, key) || (text && timestamp_parse(text, unix_s)) ||
           refuse(refusal, "bad_field", "%s must be a time such as 2026-01-05T21:00:00Z", key);
}

bool read_number(const cJSON *json, const char *key, double min, double max, double *value,
                 struct refusal *refusal)
{
    const cJSON *item = json_field(json, key);
    if (item && !(cJSON_IsNumber(item) && item->valuedouble >= min && item->valuedouble <= max))
        return refuse(refusal, "bad_field", "%s must be a number from %g to %g", key, min, max);
    if (item)
        *value = item->valuedouble;
    return true;
}

bool read_flag(const cJSON *json, const char *key, bool *value, struct refusal *refusal)
{
    *value = json_flag(json, key);
    return !json_field(json, key) || cJSON_IsBool(json_field(json, key)) ||
           refuse(refusal, "bad_field", "%s must be true or false", key);
}
