#include "proto/fields.h"

#include "core/dictionary/curation.h"

#include <ctype.h>
#include <string.h>

void field_require(struct fields *fields, const char *key, bool is_right)
{
    if (!is_right && !fields->bad)
        fields->bad = key;
}

double field_number(struct fields *fields, const cJSON *json, const char *key, double min,
                    double max)
{
    double value = json_number(json, key);
    bool is_right = value >= min && value <= max;
    field_require(fields, key, is_right);
    return is_right ? value : min;
}

uint64_t field_whole(struct fields *fields, const cJSON *json, const char *key, double min)
{
    return (uint64_t)field_number(fields, json, key, min, JSON_MAX_WHOLE);
}

static bool is_one_line(const char *text, size_t bytes)
{
    bool is_right = text && strlen(text) < bytes && utf8_is_valid(text);
    for (const char *next = text; is_right && *next; next++)
        is_right = !iscntrl((unsigned char)*next);
    return is_right;
}

bool is_type_name(const char *text)
{
    return is_one_line(text, TYPE_NAME_BYTES);
}

const char *field_text(struct fields *fields, const cJSON *json, const char *key, size_t bytes)
{
    const char *text = json_text(json, key);
    bool is_right = is_one_line(text, bytes);
    field_require(fields, key, is_right);
    return is_right ? text : "";
}

int field_choice(struct fields *fields, const cJSON *json, const char *key,
                 const char *const *names)
{
    for (int i = 0; json_text(json, key) && names[i]; i++)
        if (strcmp(json_text(json, key), names[i]) == 0)
            return i;
    field_require(fields, key, false);
    return 0;
}

const cJSON *field_list(struct fields *fields, const cJSON *json, const char *key, int min, int max)
{
    const cJSON *items = json_field(json, key);
    bool is_right = cJSON_IsArray(items) && cJSON_GetArraySize(items) >= min &&
                    cJSON_GetArraySize(items) <= max;
    field_require(fields, key, is_right);
    return is_right ? items : NULL;
}

static int value_of_digit(char digit)
{
    return isdigit((unsigned char)digit) ? digit - '0' : tolower((unsigned char)digit) - 'a' + 10;
}

void field_floats(struct fields *fields, const cJSON *json, const char *key, float *values,
                  size_t count, double min, double max)
{
    const cJSON *list = field_list(fields, json, key, (int)count, (int)count);
    const cJSON *item;
    cJSON_ArrayForEach (item, list) {
        bool is_valid =
            cJSON_IsNumber(item) && item->valuedouble >= min && item->valuedouble <= max;
        field_require(fields, key, is_valid);
        *values++ = is_valid ? (float)item->valuedouble : 0;
    }
}

size_t field_bytes(struct fields *fields, const cJSON *json, const char *key, uint8_t *data,
                   size_t max_bytes)
{
    const char *text = json_text(json, key);
    size_t length = text ? strspn(text, "0123456789abcdefABCDEF") : 0;
    bool is_right = text && !text[length] && length % 2 == 0 && length / 2 <= max_bytes;
    field_require(fields, key, is_right);
    for (size_t i = 0; is_right && i < length / 2; i++)
        data[i] = (uint8_t)(16 * value_of_digit(text[2 * i]) + value_of_digit(text[2 * i + 1]));
    return is_right ? length / 2 : 0;
}
