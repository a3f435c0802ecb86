/* The rows that a host publishes from its outbox, to and from JSON. docs/reference/facility.md has
 * the format. Stored events go as they are. */
#pragma once
#include "proto/rows.h"
#include "proto/saved_event.h"

enum {
    MAX_RELAYED_BYTES = 1 << 20,
};

enum relayed_type {
    RELAYED_CALL,
    RELAYED_GAP,
    RELAYED_DICTIONARY,
    RELAYED_RECORDING,
    RELAYED_LISTENING,
    RELAYED_TRIAL,
    RELAYED_MARK,
    RELAYED_INTERFERENCE,
    RELAYED_REMOVED_MARK,
    RELAYED_OVERHEARD,
    RELAYED_PULSE,
    RELAYED_CORRECTION,
    RELAYED_SENSITIVITY,
    RELAYED_NOTICE,
    RELAYED_REMOVED_TRIAL,
    RELAYED_TRIGGER,
    RELAYED_TRIGGER_RETRACT,
    RELAYED_DECISION,
    RELAYED_RETRACTED_DECISION,
};
/* Also the last parts of their topics. Ends with NULL. */
extern const char *const relayed_names[];

/* The caller frees each text. */
char *relay_write_recording(const struct recording *recording);
char *relay_write_listening(const char *cage, const struct listening *listening);
char *relay_write_sensitivity(const char *cage, const struct sensitivity *sensitivity);
char *relay_write_trial(const struct trial *trial);
/* It has only the cage and the start. */
char *relay_write_removed_trial(const struct trial *trial);
char *relay_write_mark(const struct mark *mark, bool is_removed);
/* `settings` is the JSON of its rule, or NULL. */
char *relay_write_decision(const struct decision *decision, const char *settings,
                           bool is_retraction);

/* As the host has it: ids and names are the host's own. Texts are borrowed from the JSON, and the
 * rows' own names of the cage are left empty. */
struct relayed {
    enum relayed_type type;
    const char *cage; /* NULL for what a hub passes over, such as a dictionary or a notice */
    union {
        struct call_row call; /* It has its labelling only if it was cut short. */
        struct gap gap;
        struct false_call false_call;
        struct recording recording; /* `dictionary` is the name that the cage was given */
        struct listening listening;
        struct sensitivity sensitivity;
        struct trial trial;
        struct mark mark;
        struct decision decision;
    };
    const char *rule_settings;             /* They are a decision's, and may be NULL. */
    uint8_t packed_patch[2 * PATCH_CELLS]; /* a call's, as a zlib stream */
    size_t packed_bytes;
    struct texture texture;
    void
        *owned; /* a call's contour, the settings of a recording or a rule, or a trial's metadata */
};

/* Checks everything. Whether it succeeds or not, free it afterwards. */
bool relayed_read(const cJSON *json, struct relayed *relayed, struct error *error);
void relayed_free(struct relayed *relayed);
