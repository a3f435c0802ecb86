#include "proto/json.h"

#include "core/memory.h"
#include "core/text.h"
#include "proto/decimal.h"
#include "proto/timestamp.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

cJSON *json_typed(const char *type)
{
    cJSON *object = cJSON_CreateObject();
    cJSON_AddStringToObject(object, "type", type);
    return object;
}

cJSON *json_append_object(cJSON *list)
{
    cJSON *object = cJSON_CreateObject();
    cJSON_AddItemToArray(list, object);
    return object;
}

cJSON *json_split(const char *text)
{
    cJSON *list = cJSON_CreateArray();
    char *copy = text ? memory_text(text) : NULL;
    for (char *rest = copy; rest;)
        cJSON_AddItemToArray(list, cJSON_CreateString(text_trim(strsep(&rest, ","))));
    free(copy);
    return list;
}

double rounded(double value, int decimals)
{
    double scale = pow(10, decimals);
    return round(value * scale) / scale + 0.0; /* adding 0 turns -0 into 0 */
}

void json_add_rounded(cJSON *object, const char *key, double value, int decimals)
{
    double scaled = value * pow(10, decimals);
    if (!(fabs(scaled) <= JSON_MAX_WHOLE)) {
        cJSON_AddNumberToObject(object, key, rounded(value, decimals));
        return;
    }
    char text[MAX_DECIMAL_BYTES];
    *decimal_write_trimmed(text, llround(scaled), decimals) = '\0';
    cJSON_AddRawToObject(object, key, text);
}

void json_add_whole(cJSON *object, const char *key, uint64_t value)
{
    json_add_rounded(object, key, (double)value, 0);
}

void json_add_id(cJSON *object, const char *key, uint64_t id)
{
    json_add_rounded(object, key, id ? (double)id : NAN, 0);
}

void json_add_time(cJSON *object, const char *key, double unix_s)
{
    json_add_text(object, key, isnan(unix_s) ? NULL : timestamp_format(unix_s).text);
}

/* Of the character at `text`, or 0 if there is none. */
static size_t utf8_length(const char *text)
{
    static const uint32_t min[] = {0, 0, 0x80, 0x800, 0x10000};
    unsigned char lead = (unsigned char)text[0];
    if (lead < 0xc0 || lead > 0xf4)
        return lead < 0x80;
    size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    uint32_t code = lead & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3fU);
    }
    bool is_surrogate = code >= 0xd800 && code < 0xe000;
    return code >= min[length] && code <= 0x10ffff && !is_surrogate ? length : 0;
}

bool utf8_is_valid(const char *text)
{
    while (*text && utf8_length(text))
        text += utf8_length(text);
    return !*text;
}

void utf8_repair(char *text)
{
    for (; *text; text += utf8_length(text))
        if (!utf8_length(text))
            *text = '?';
}

void json_add_text(cJSON *object, const char *key, const char *text)
{
    if (text)
        utf8_repair(cJSON_AddStringToObject(object, key, text)->valuestring);
    else
        cJSON_AddNullToObject(object, key);
}

static char *write_float(char *out, float value, int decimals, double scale)
{
    return fabsf(value) < 1e9F ? decimal_write(out, llround(value * scale), decimals)
                               : stpcpy(out, "null");
}

void json_add_floats(cJSON *object, const char *key, const float *values, size_t count,
                     size_t group, size_t stride, int decimals)
{
    double scale = pow(10, decimals);
    char *text = NEW_ARRAY(char, 3 + count * (3 + group * MAX_DECIMAL_BYTES));
    char *out = stpcpy(text, "[");
    for (size_t i = 0; i < count; i++) {
        out = stpcpy(stpcpy(out, i ? "," : ""), group > 1 ? "[" : "");
        for (size_t member = 0; member < group; member++)
            out = write_float(stpcpy(out, member ? "," : ""), values[i * stride + member], decimals,
                              scale);
        out = stpcpy(out, group > 1 ? "]" : "");
    }
    stpcpy(out, "]");
    cJSON_AddRawToObject(object, key, text);
    free(text);
}

void json_add_hex(cJSON *object, const char *key, const uint8_t *data, size_t bytes,
                  const char *digits)
{
    char *text = NEW_ARRAY(char, 2 * bytes + 1);
    for (size_t i = 0; i < bytes; i++) {
        text[2 * i] = digits[data[i] / 16];
        text[2 * i + 1] = digits[data[i] % 16];
    }
    cJSON_AddStringToObject(object, key, text);
    free(text);
}

void json_add_bytes(cJSON *object, const char *key, const void *data, size_t bytes)
{
    static const char digits[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=";
    const uint8_t *in = data;
    char *text = NEW_ARRAY(char, (bytes + 2) / 3 * 4 + 1);
    for (size_t first = 0; first < bytes; first += 3) {
        uint32_t bits = 0;
        for (size_t i = first; i < first + 3; i++)
            bits = bits << 8 | (i < bytes ? in[i] : 0U);
        for (size_t i = 0; i < 4; i++)
            text[first / 3 * 4 + i] = digits[first + i > bytes ? 64 : bits >> (18 - 6 * i) & 63];
    }
    cJSON_AddStringToObject(object, key, text);
    free(text);
}

const char *json_text(const cJSON *object, const char *key)
{
    return cJSON_GetStringValue(json_field(object, key));
}

double json_number(const cJSON *object, const char *key)
{
    const cJSON *item = json_field(object, key);
    return cJSON_IsNumber(item) ? item->valuedouble : NAN;
}

bool json_flag(const cJSON *object, const char *key)
{
    return cJSON_IsTrue(json_field(object, key));
}

bool json_is_whole(const cJSON *item, double min, double max)
{
    return cJSON_IsNumber(item) && item->valuedouble >= min && item->valuedouble <= max &&
           item->valuedouble == floor(item->valuedouble);
}

size_t json_count_values(const char *text)
{
    size_t count = 1;
    for (bool is_quoted = false; *text; text++) {
        count += !is_quoted && (*text == ',' || *text == '[' || *text == '{');
        is_quoted ^= *text == '"';
        text += *text == '\\' && text[1];
    }
    return count;
}

char *json_finish(cJSON *json)
{
    char *text = cJSON_PrintUnformatted(json);
    cJSON_Delete(json);
    if (!text)
        abort();
    return text;
}
