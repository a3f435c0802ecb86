/* One version of a dictionary of call types: a nearest-prototype classifier. It never changes once
 * made, so any thread may read it. */
#pragma once
#include "core/dictionary/similarity.h"

#include <stdatomic.h>
#include <stdbool.h>

enum {
    NO_LABEL = 0, /* labels count from 1 */
    DICTIONARY_ID_BYTES = 80,
    MAX_TYPES = 200,
    PROTOTYPE_LEVELS = 255, /* a prototype's largest value, once quantised */
};

enum standing {
    STANDING_UNKNOWN, /* the types were asked for, by their number or by a user, and not found */
    STANDING_APART,
    STANDING_CONTINUUM, /* a part of one, whose borders are a convention */
};

struct entry {
    int label;
    size_t n_calls; /* in the training set */
    enum standing standing;
    int parent;           /* the syllable that it parted from as the bird developed, or NO_LABEL */
    double parted_time_s; /* 0 if it is not known */
};

/* Which calls a prototype stands for. All zeros leave that to the dictionary. */
struct scope {
    float outlier_similarity; /* its own */
    /* In a continuum, the most similar centre decides, and then the prototypes that have it. */
    bool is_in_continuum;
    struct traits centre;
};

enum change_kind {
    CHANGE_BORN,
    CHANGE_SPLIT,
    CHANGE_MERGED,
    CHANGE_RETIRED,
};

/* One edge of the lineage of labels. A split or merge has one for each parent and child. */
struct change {
    enum change_kind kind;
    int from, to;   /* NO_LABEL where there is none */
    bool to_is_new; /* `to` descends from `from`; otherwise it existed, and absorbs `from` */
    bool is_users;  /* a split that a user asked for */
    double time_s;  /* since when the calls of a split have been apart; 0 if that is not known */
};

/* How far a dictionary's numbers have been used. None is ever used again for something else. */
struct issued {
    int version, next_label;
};

struct dictionary {
    atomic_int references;
    char id[DICTIONARY_ID_BYTES];
    int version;
    int grid_version; /* of the patches that it was learned on, and can label */
    bool provisional; /* learned from fewer than MIN_SETTLED_CALLS distinct calls */
    int next_label;
    size_t n_distinct_calls;  /* in the training set, with copies counted once */
    float outlier_similarity; /* a call less similar to its prototype is an outlier */

    struct entry *entries; /* the most used first */
    size_t n_entries;
    struct change *changes; /* since the previous version */
    size_t n_changes;

    /* A type has one or more prototypes: the means of its pieces. They are quantised to bytes when
     * learned, so that a stored dictionary labels exactly as the one in memory did. */
    struct features prototypes;
    uint8_t *prototype_levels;
    int *prototype_labels;
    struct scope *prototype_scopes;
};

struct type_match {
    int label;
    float similarity; /* to the nearest prototype */
    bool outlier;
};

/* With one reference, room for the prototypes, and nothing else set. */
struct dictionary *dictionary_create(enum shaping shaping, size_t n_prototypes);
/* Quantises one of the means into the levels. */
void dictionary_set_prototype(struct dictionary *dictionary, size_t index,
                              const struct features *means, size_t mean, int label);
/* From a dictionary of the same shaping. */
void dictionary_copy_prototype(struct dictionary *dictionary, size_t index,
                               const struct dictionary *from, size_t from_index, int label);
/* Makes the prototypes' vectors from their levels. */
void dictionary_apply_levels(struct dictionary *dictionary);

/* Both accept NULL. */
struct dictionary *dictionary_retain(struct dictionary *dictionary);
void dictionary_release(struct dictionary *dictionary);

/* NO_LABEL for a patch of another grid version. */
struct type_match dictionary_label(const struct dictionary *dictionary, const struct patch *patch);
struct type_match dictionary_label_vector(const struct dictionary *dictionary, const float *vector,
                                          struct traits traits);

/* The prototype that gives such a call its label. */
size_t dictionary_prototype_of(const struct dictionary *dictionary, const float *vector,
                               struct traits traits, struct type_match *match);

float dictionary_outlier_similarity(const struct dictionary *dictionary, size_t prototype);

/* Puts the most used first. */
void dictionary_sort_entries(struct dictionary *dictionary);
/* NULL if the label is not in this version. */
const struct entry *dictionary_entry(const struct dictionary *dictionary, int label);
/* A call from before its type parted is of the parent, even if chance makes it look like the part.
 * Returns that type's label. A time of 0 is not known, and changes nothing. */
int dictionary_label_at(const struct dictionary *dictionary, int label, double time_s);
/* The entry that this one has parted from, or NULL. */
const struct entry *dictionary_parent(const struct dictionary *dictionary,
                                      const struct entry *entry);
