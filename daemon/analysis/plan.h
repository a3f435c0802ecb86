/* A result's plan: the options and settings that its files are analysed with. The store keeps it,
 * so that later runs need give only what is to be different.
 *
 * It is a JSON object of texts. Its keys are analyze's options, such as "preset" and
 * "sync-channel", and those settings that are not at their default, such as "detection.gap_ms".
 * "model" and "dictionary" have a path, and "model-text" and "dictionary-text" what that file held.
 */
#pragma once

#include "daemon/analysis/file_reader.h"

#include "proto/json.h"

/* The options that are part of a plan. Ends with NULL. */
extern const char *const plan_options[];

/* The plan of the result in the folder, or an empty one if the folder is NULL or has no result.
 * NULL on failure. */
cJSON *plan_read(const char *folder, struct error *error);

/* Puts the given options in place of the plan's own. A model or a dictionary brings its preset, and
 * another preset ends all that belonged to the last. */
bool plan_amend(cJSON *plan, const cJSON *given, struct error *error);

/* Its settings as "section.key=value". The caller frees them with paths_free. */
struct paths plan_assignments(const cJSON *plan);
/* Once those, and any that are given, have made this configuration and this cage. */
void plan_note_settings(cJSON *plan, const struct config *config, const struct cage_config *cage);

bool plan_reading_options(const cJSON *plan, struct reading_options *options, struct error *error);
/* The cage borrows the plan's texts. */
bool plan_cage(const cJSON *plan, const struct config *config, struct cage_config *cage,
               struct error *error);

/* Fails if results with these plans would be labelled or mapped differently, apart from the
 * settings that the assignments give. Their recordings tell how calls were found. */
bool plan_check_alike(const cJSON *plan, const cJSON *other, const char *const *assignments,
                      size_t n_assignments, struct error *error);

/* As it would be typed, with a space before each option. The caller frees it. */
char *plan_describe(const cJSON *plan);
