#include "proto/metadata.h"

#include "proto/timestamp.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_KEYS = 256,
};

/* Days must sort.  */
static bool read_day(const char *text, char *day, size_t bytes)
{
    struct tm date;
    const char *rest = date_parse_typed(text, &date);
    if (rest && !*rest)
        return strftime(day, bytes, "%Y-%m-%d", &date);
    return !text[strspn(text, "0123456789")] && (size_t)snprintf(day, bytes, "%s", text) < bytes;
}

void metadata_key(const char *text, char key[METADATA_KEY_BYTES])
{
    size_t length = 0;
    for (; *text && length + 1 < METADATA_KEY_BYTES; text++) {
        unsigned char character = (unsigned char)*text;
        if (!length && isdigit(character)) /* SQL would take it for an index */
            key[length++] = '_';
        if (isalnum(character) || character > 127)
            key[length++] = (char)tolower(character);
        else if (length && key[length - 1] != '_')
            key[length++] = '_';
    }
    key[length - (length && key[length - 1] == '_')] = '\0';
}

bool metadata_add(cJSON *metadata, const char *name, const char *value, struct error *error)
{
    char key[METADATA_KEY_BYTES];
    metadata_key(name, key);
    if (!utf8_is_valid(key) || !utf8_is_valid(value))
        return error_set(
            error,
            "\"%.64s\" or its value is not UTF-8; save the file as that, in Excel as \"CSV UTF-8\"",
            name);
    if (!key[0] || json_field(metadata, key))
        return error_set(error, "the name \"%.64s\" is empty, or is given twice", name);
    if (strcmp(key, "file") == 0 || strcmp(key, "channel") == 0)
        return error_set(error, "\"%s\" is a key of squeakd's own; call yours my_%s", key, key);
    char day[16] = "";
    if (strcmp(key, "day") == 0 && !read_day(value, day, sizeof day))
        return error_set(
            error, "the day \"%.40s\" must be a whole number, or a date like 2026-01-05", value);
    cJSON_AddStringToObject(metadata, key, day[0] ? day : value);
    return true;
}

bool metadata_add_all(cJSON *metadata, const cJSON *given, struct error *error)
{
    if (given && (!cJSON_IsObject(given) || cJSON_GetArraySize(given) > MAX_KEYS))
        return error_set(error, "metadata must be an object of up to %d keys", MAX_KEYS);
    const cJSON *item;
    cJSON_ArrayForEach (item, given) {
        char *number = cJSON_IsNumber(item) ? cJSON_PrintUnformatted(item) : NULL;
        bool valid =
            number || cJSON_IsString(item)
                ? metadata_add(metadata, item->string, number ? number : item->valuestring, error)
                : error_set(error, "metadata must hold only texts and numbers");
        free(number);
        if (!valid)
            return false;
    }
    return true;
}

char *metadata_amend(const char *json, const cJSON *changes)
{
    cJSON *metadata = cJSON_Parse(json);
    metadata = metadata ? metadata : cJSON_CreateObject();
    const cJSON *item;
    cJSON_ArrayForEach (item, changes) {
        cJSON_DeleteItemFromObjectCaseSensitive(metadata, item->string);
        if (item->valuestring[0])
            cJSON_AddStringToObject(metadata, item->string, item->valuestring);
    }
    return json_finish(metadata);
}

char *metadata_changes(const char *json, const cJSON *changes)
{
    cJSON *metadata = cJSON_Parse(json);
    cJSON *changed = cJSON_CreateObject();
    const cJSON *item;
    cJSON_ArrayForEach (item, changes) {
        const char *old = json_text(metadata, item->string);
        if (strcmp(old ? old : "", item->valuestring) != 0)
            json_add_text(changed, item->string, item->valuestring[0] ? item->valuestring : NULL);
    }
    cJSON_Delete(metadata);
    return json_finish(changed);
}
