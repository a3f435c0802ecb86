/* Reads JSON that may come from anywhere. It notes the first field that is wrong, and meanwhile
 * gives values that are safe to use. */
#pragma once
#include "proto/json.h"

struct fields {
    const char *bad; /* its key; NULL while all is well */
};

void field_require(struct fields *fields, const char *key, bool is_right);

double field_number(struct fields *fields, const cJSON *json, const char *key, double min,
                    double max);
uint64_t field_whole(struct fields *fields, const cJSON *json, const char *key, double min);
/* In UTF-8, without control characters, and fits in `bytes`. Empty if it is wrong. */
const char *field_text(struct fields *fields, const cJSON *json, const char *key, size_t bytes);
/* `names` ends with NULL. */
int field_choice(struct fields *fields, const cJSON *json, const char *key,
                 const char *const *names);
/* NULL unless it is a list of a size in this range. */
const cJSON *field_list(struct fields *fields, const cJSON *json, const char *key, int min,
                        int max);
/* Reads a list of exactly `count` numbers. */
void field_floats(struct fields *fields, const cJSON *json, const char *key, float *values,
                  size_t count, double min, double max);
/* Decodes hexadecimal text. Returns the number of bytes. */
size_t field_bytes(struct fields *fields, const cJSON *json, const char *key, uint8_t *data,
                   size_t max_bytes);

/* Whether a type or a call can be called so. */
bool is_type_name(const char *text);
