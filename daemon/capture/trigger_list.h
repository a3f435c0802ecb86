/* One cage's triggers as they are configured, each with its past, its output and its state. A list
 * is made on any thread, and then belongs to the one that feeds the cage. */
#pragma once
#include "config/lights.h"
#include "core/trigger/trigger.h"
#include "daemon/dictionary/early.h"
#include "daemon/output/output.h"
#include "proto/cage_report.h"

struct cage_trigger {
    struct trigger trigger;
    struct trigger_status status;
    struct lights hours; /* Its two times are equal if it is always on. */
    struct wanted_type type, after;
    struct output *output; /* It may be NULL. */
    bool is_audible;       /* The cage hears that output. */
    uint64_t rule_id;
    char *unsaved_settings; /* It is NULL once the rule has been stored. */
};

struct trigger_list {
    struct cage_trigger items[MAX_CAGE_TRIGGERS];
    size_t n;
    /* The cage hears these, though other cages' triggers may fire them. */
    struct output *heard_outputs[MAX_OUTPUTS];
    size_t n_heard_outputs;
    bool needs_types;
};

/* Lists the triggers of the configuration's `cage`, whose decisions are stored under `stored_cage`.
 * Returns NULL if the cage has no trigger and hears no output. Failures stick to the database. */
struct trigger_list *trigger_list_create(const struct config *config, const char *cage,
                                         const char *stored_cage, struct outputs *outputs,
                                         struct database *database);
/* It accepts NULL. */
void trigger_list_destroy(struct trigger_list *list);

/* Each trigger goes on from the one of its name in the older list, which knows more than the store
 * did when this list was made. */
void trigger_list_take_over(struct trigger_list *list, struct trigger_list *older);

/* Looks up the types that the rules ask for. `live` is NULL if the cage has no dictionary yet. */
void trigger_list_find_types(struct trigger_list *list, struct live_dictionary *live);

/* Returns whether a sound of this type is what was asked for by the text. */
bool type_is_wanted(const struct likely_type *type, const struct wanted_type *wanted,
                    const char *text, double min_confidence);

bool cage_trigger_is_in_hours(const struct cage_trigger *trigger, double time_s);

/* Brings the state in its status up to date. */
void cage_trigger_find_state(struct cage_trigger *trigger, double time_s);
