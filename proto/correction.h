/* One step of proofreading, as it is asked for, stored and announced. */
#pragma once
#include "core/dictionary/curation.h"
#include "core/stats/matching.h"
#include "proto/message.h"

enum correction_action {
    CORRECT_ADD,
    CORRECT_DELETE,
    CORRECT_MOVE,
    CORRECT_SPLIT,
    CORRECT_JOIN,
    CORRECT_NAME,
    CORRECT_REJECT,
    CORRECT_ACCEPT,
    CORRECT_CHECK,
    CORRECT_UNCHECK,
    CORRECT_CARRY_OVER, /* from an earlier result; only analyze makes it */
    N_CORRECTION_ACTIONS,
};
extern const char *const correction_action_names[N_CORRECTION_ACTIONS];

/* On one call. */
enum effect {
    EFFECT_ADDED,
    EFFECT_REMOVED,
    EFFECT_NAMED,
    EFFECT_REJECTED,
    EFFECT_ACCEPTED,
    N_EFFECTS,
};
extern const char *const effect_names[N_EFFECTS];

struct wanted_correction {
    enum correction_action action;
    uint64_t recording; /* 0 if a call is given */
    uint64_t call, target;
    struct interval span;
    double at_s;
    char name[TYPE_NAME_BYTES];
};

struct corrected_call {
    uint64_t call;
    enum effect effect;
    char name[TYPE_NAME_BYTES]; /* empty takes a name away */
};

struct correction {
    uint64_t id, recording;
    struct cage_id cage;
    enum correction_action action;
    struct interval span; /* that holds all that it touches */
    char name[TYPE_NAME_BYTES];
    bool is_undone;
    bool is_carried; /* from an earlier result, and so not to be undone */
    struct corrected_call *calls;
    size_t n_calls, capacity;
};

/* `name` may be NULL. */
void correction_add_call(struct correction *correction, uint64_t call, enum effect effect,
                         const char *name);
void correction_free(struct correction *correction);

/* The fields of its event, all but type and seq. Once it is undone, what it added is "removed". */
void json_add_correction(cJSON *json, const struct correction *correction);
