/* Users' names, merges and rejections of a dictionary's types. They are derived by replaying the
 * edits over the lineage of labels, so an edit outlives relearning, and undo is a replay without
 * it. */
#pragma once
#include "core/dictionary/dictionary.h"

enum {
    TYPE_NAME_BYTES = 129,
};

enum action {
    ACTION_NAME,    /* a label; or a call, as an example (naming.h) */
    ACTION_MERGE,   /* a label into the target */
    ACTION_REJECT,  /* a label or a call */
    ACTION_ACCEPT,  /* a label or a call */
    ACTION_RELABEL, /* a call, as the target */
    ACTION_FREEZE,
    ACTION_UNFREEZE,
    ACTION_SPLIT, /* a label; its parts are the target and the label after that */
    N_ACTIONS,
};

struct edit {
    uint64_t id;
    enum action action;
    int label, target;
    uint64_t call; /* 0 for an edit of a type */
    char name[TYPE_NAME_BYTES];
};

struct type_curation {
    int label;
    int announced_as; /* its own label, unless it was merged into another */
    bool pinned;      /* in a user's merge, which its descendants inherit */
    bool rejected;
    bool is_users_part; /* of a type that a user has split */
    char name[TYPE_NAME_BYTES];
};

/* Holds only the labels that edits touch, and their descendants, since labels rise for ever. */
struct curation {
    struct type_curation *types; /* in order of label */
    size_t n_types;
    bool frozen;
};

/* Edits are in the order made, and changes in order of version. */
struct curation curation_derive(const struct edit *edits, size_t n_edits,
                                const struct change *changes, size_t n_changes);
void curation_free(struct curation *curation);

/* The curation of the type that this label is announced as. */
struct type_curation curation_of_type(const struct curation *curation, int label);

/* Whether a user has given the two types different names. */
bool curation_tells_apart(const struct curation *curation, int label, int other_label);

/* A held type is one that relearning must leave as it is, since it was rejected or split off. */
bool curation_holds(const struct curation *curation, int label);
