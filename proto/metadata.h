/* Free facts about a trial or a file, such as its animal and group, as a JSON object of texts. */
#pragma once
#include "core/error.h"
#include "proto/json.h"

enum {
    METADATA_KEY_BYTES = 65,
};

/* In lower case, with "_" for each run of anything but letters and digits, so that "Animal ID" and
 * "animal_id" are one key. */
void metadata_key(const char *text, char key[METADATA_KEY_BYTES]);

/* Refuses a key that is empty, given twice, "file" or "channel", and a "day" that is none. */
bool metadata_add(cJSON *metadata, const char *name, const char *value, struct error *error);
/* From an object of up to 256 texts and numbers, or NULL. */
bool metadata_add_all(cJSON *metadata, const cJSON *given, struct error *error);

/* Returns the JSON text with these keys set, which the caller frees. An empty value takes its key
 * away. Both may be NULL. */
char *metadata_amend(const char *json, const cJSON *changes);
/* Returns as JSON only what that would change, with null for a key that goes. The caller frees it.
 */
char *metadata_changes(const char *json, const cJSON *changes);
