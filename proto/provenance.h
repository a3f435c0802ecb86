/* The settings that results were made with. */
#pragma once
#include "config/config.h"

/* A JSON object of "section.key" and each value as it would be typed. The caller frees it. */
char *provenance_json(const struct config *config, const struct cage_config *cage,
                      bool has_given_segments);

/* Of a remote cage's recording: the host found its calls, but it is the hub that labels them. The
 * caller frees it. */
char *provenance_json_on_hub(const char *hosts_json, const struct config *config,
                             const struct cage_config *cage);

/* How a recording was heard, and what was kept of its audio. The cage has no name or source. */
bool provenance_read_cage(const char *text, struct cage_config *cage, struct audio_config *audio,
                          struct error *error);

/* Fails, naming the setting, unless the two would find the same calls. */
bool provenance_check_alike(const char *earlier, const char *now, struct error *error);

/* Returns a trigger's settings for the table of rules. The output may be NULL. */
char *provenance_json_of_trigger(const struct trigger_config *trigger,
                                 const struct output_config *output);

/* Returns only the settings of the dictionary and the map. The caller frees them. */
char *provenance_json_of_learning(const struct config *config);
