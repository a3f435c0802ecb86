/* What cJSON needs help with to write strict, compact JSON. */
#pragma once
#include <cjson/cJSON.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* cJSON prints whole numbers exactly below this. */
#define JSON_MAX_WHOLE 999999999999999.0

/* An object whose first field is "type". */
cJSON *json_typed(const char *type);

/* A new object at the end of the list. */
cJSON *json_append_object(cJSON *list);

/* A list of the texts between commas, trimmed. Empty for NULL. */
cJSON *json_split(const char *text);

/* As json_add_rounded would print it. */
double rounded(double value, int decimals);

/* NaN becomes null, here and for times. Numbers are added as raw text, which is ten times faster
 * to print, and so cannot be read back from the object. */
void json_add_rounded(cJSON *object, const char *key, double value, int decimals);
void json_add_whole(cJSON *object, const char *key, uint64_t value);
/* Null for 0. */
void json_add_id(cJSON *object, const char *key, uint64_t id);
void json_add_time(cJSON *object, const char *key, double unix_s);
/* Bytes that are not UTF-8 become question marks, and NULL becomes null. */
void json_add_text(cJSON *object, const char *key, const char *text);

/* `count` values, `stride` apart, in groups of `group` if that is more than 1. Several times faster
 * than an array of cJSON numbers. */
void json_add_floats(cJSON *object, const char *key, const float *values, size_t count,
                     size_t group, size_t stride, int decimals);

/* With these sixteen digits. */
void json_add_hex(cJSON *object, const char *key, const uint8_t *data, size_t bytes,
                  const char *digits);
/* As Base64. */
void json_add_bytes(cJSON *object, const char *key, const void *data, size_t bytes);

/* The field, if it has that type; otherwise NULL, NaN and false. */
const char *json_text(const cJSON *object, const char *key);
double json_number(const cJSON *object, const char *key);
bool json_flag(const cJSON *object, const char *key);
#define json_field cJSON_GetObjectItemCaseSensitive

bool json_is_whole(const cJSON *item, double min, double max);

/* At least as many as parsing the text would make, and without the memory for them. */
size_t json_count_values(const char *text);

/* Prints and deletes. The caller frees the text. */
char *json_finish(cJSON *json);

bool utf8_is_valid(const char *text);
/* Turns each byte that is not UTF-8 into a question mark. */
void utf8_repair(char *text);
