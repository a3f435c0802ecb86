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

enum output_means {
    OUTPUT_FILE,
    OUTPUT_NOISE,
    OUTPUT_PULSE,
    OUTPUT_LINE,
    OUTPUT_BYTE
};
enum serial_line {
    LINE_NONE,
    LINE_RTS,
    LINE_DTR
};

/* A number that is not given, and has no default for this kind, is NaN. */
struct output_config {
    struct section_name name;
    enum output_means kind; /* It follows from the keys that are given. */

    char device[TEXT_BYTES], sound[TEXT_BYTES];
    int channel, rate_hz;
    double level_dbfs, low_hz, high_hz, buffer_ms;

    char port[TEXT_BYTES];
    int line; /* It is an enum serial_line. */
    double byte, off_byte;
    int baud;
    double settle_ms;

    double duration_ms, max_duration_ms, max_delay_ms;
    int max_per_minute;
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

/* Checks each output, and fills in the defaults that depend on its kind. */
bool config_finish_outputs(struct config *config, const char *path, struct error *error);

/* Checks that every cage in a heard_in exists. As with triggers, only a daemon does. */
bool config_check_output_cages(const struct config *config, struct error *error);

bool output_configs_equal(const struct output_config *a, const struct output_config *b);

/* Returns whether this cage's microphone hears the output, and so must not listen while it is on.
 */
bool config_cage_hears_output(const struct config *config, const char *cage,
                              const struct output_config *output);
