/* The [trigger NAME] and [output NAME] sections. */
#pragma once
#include "config/limits.h"
#include "core/error.h"
#include "core/trigger/rule.h"

enum {
    MAX_TRIGGERS = 256,
    MAX_CAGE_TRIGGERS = 8,
    MAX_OUTPUTS = 128,
};

/* Every named section but a cage's begins with this. */
struct section_name {
    char text[NAME_BYTES];
    int line; /* It is the section's line in the file, or 0. */
};

struct trigger_config {
    struct section_name name;
    char cage[NAME_BYTES];
    char output[NAME_BYTES]; /* It is empty for a trigger that is only an event. */
    char type[TEXT_BYTES], after[TEXT_BYTES];
    char hours[TEXT_BYTES]; /* It is empty for always; see lights_parse. */
    struct rule rule;
};

struct output_config {
    struct section_name name;
    char device[TEXT_BYTES], sound[TEXT_BYTES];
    char port[TEXT_BYTES];
    double duration_ms;
    char heard_in[TEXT_BYTES];
    double echo_ms;
};

struct config;
struct cage_config;

/* These return NULL if there is none of that name. */
const struct trigger_config *config_trigger(const struct config *config, const char *name);
const struct output_config *config_output(const struct config *config, const char *name);

/* Checks each trigger, alone and against the outputs. `path` is that of the file, or NULL. */
bool config_finish_triggers(struct config *config, const char *path, struct error *error);

/* Fails if the trigger could never fire in this cage. */
bool trigger_fits_cage(const struct trigger_config *trigger, const struct cage_config *cage,
                       const struct config *config, struct error *error);

/* Checks each trigger against its cage. Files are in no configured cage, so only a daemon does. */
bool config_check_trigger_cages(const struct config *config, struct error *error);

/* Checks each output by itself. */
bool config_finish_outputs(struct config *config, const char *path, struct error *error);

/* Returns whether this cage's microphone hears the output, and so must not listen while it is on.
 */
bool config_cage_hears_output(const struct config *config, const char *cage,
                              const struct output_config *output);
