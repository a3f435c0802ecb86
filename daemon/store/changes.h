/* The log of what users have done: one change for each action, with its effects on spans of audio
 * or on types. Failures of reading stick to the database. */
#pragma once

#include "daemon/store/transaction.h"
#include "proto/correction.h"

/* What a change does to the calls of a span. proofreading/replay.c works these out. */
enum effect_kind {
    EFFECT_DRAWN,   /* the user has drawn a call with just these bounds */
    EFFECT_KEPT,    /* there is a call with just these bounds, however the audio is analysed */
    EFFECT_LEFT,    /* this change does not displace the call here */
    EFFECT_REMOVED, /* this and the next also take a call that lies mostly within the span */
    EFFECT_REJECTED,
    EFFECT_ACCEPTED,
    EFFECT_NAMED,   /* an empty name takes one away */
    EFFECT_EXAMPLE, /* its name spreads to calls that are like it */
    EFFECT_RELABELLED,
    EFFECT_CHECKED, /* the span has no calls but those that this change keeps or leaves */
    EFFECT_UNCHECKED,
    N_EFFECT_KINDS,
};

extern const char *const effect_names[N_EFFECT_KINDS];

struct effect {
    uint64_t change;
    enum effect_kind kind;
    struct interval span;
    uint64_t call; /* only tells apart calls that have the same span; may be 0 */
    int label;     /* in the recording's dictionary */
    char name[TYPE_NAME_BYTES];
};

/* Starts as all zeros. The caller frees the items. */
struct effects {
    struct effect *items;
    size_t n, capacity;
};

/* `name` may be NULL. */
void effects_add(struct effects *effects, struct effect effect, const char *name);

struct user_change {
    uint64_t id;
    char action[ACTION_BYTES];
    bool is_fixed; /* it came from a dictionary's file or an earlier result, and cannot be undone */
    bool is_undone;
    uint64_t part_of; /* This is the first change of an action on many calls, and otherwise 0. */
    /* What was asked for. A change of types has no recording, and a correction no dictionary. */
    uint64_t recording;
    struct interval span;
    char dictionary[DICTIONARY_ID_BYTES];
    int label, target;
    char name[TYPE_NAME_BYTES];
};

/* Also ends what its author could have redone in that recording or dictionary. An author is the
 * text by which a client tells its own changes, and may be NULL or empty. */
void transaction_add_change(struct transaction *transaction, const struct user_change *change,
                            const char *author, double time_s);
void transaction_add_effect(struct transaction *transaction, uint64_t recording,
                            const struct effect *effect);
/* It has been undone or redone, as its is_undone says. */
void transaction_reverse_change(struct transaction *transaction, const struct user_change *change,
                                const char *author);

/* With NULL, 0 and NULL it covers all changes. */
struct change_scope {
    const char *dictionary;
    uint64_t recording;
    const char *author;
};

/* With all three, its id is 0 if there is none. */
struct user_change stored_undoable(struct database *database, struct change_scope scope);
struct user_change stored_redoable(struct database *database, struct change_scope scope);
/* The latest change of another action that stands, follows this one, and touches its span. */
struct user_change stored_change_upon(struct database *database, const struct user_change *change);

/* Returns the changes of this one's action that are as it is, undone or not, in the order in which
 * to reverse them. The caller frees them. */
struct user_change *stored_action(struct database *database, const struct user_change *change,
                                  size_t *count);

/* Those of one change on its recording, whether it stands or not. */
struct effects stored_effects_of(struct database *database, const struct user_change *change);
/* Those that stand and reach into the span, in order. Of the checks it gives all. */
struct effects stored_effects(struct database *database, uint64_t recording, struct interval span);
/* Of the recordings that the log has any effect on. The caller frees them. */
double *stored_changed_recordings(struct database *database, size_t *count);
