/* A dictionary's early types (core/dictionary/early_types.h), seen through its names and merges.
 *
 * They come with an imported file, or are learned from the dictionary's stored calls, and then only
 * while a cage asks for them. They are not stored, since learning takes about a second. Any thread
 * may call these, and only those that take a database can be slow. */
#pragma once
#include "core/dictionary/early_types.h"
#include "daemon/dictionary/live_dictionary.h"

struct likely_type {
    int label;         /* It is NO_LABEL if there are no early types yet. */
    int learned_label; /* This is the label before any merge. */
    char name[TYPE_NAME_BYTES];
    double confidence;
};

/* Types that are merged, or that have the same name, count as one. */
struct likely_type early_likely_type(struct live_dictionary *live,
                                     const struct squeak_start *start);

/* A type as a user has asked for it. */
struct wanted_type {
    enum {
        WANTED_IS_LEARNED,
        WANTED_IS_UNLEARNED, /* There is no dictionary yet, or the early types lack the type. */
        WANTED_IS_UNKNOWN,
        WANTED_HAS_ENDED,
    } state;
    int label; /* It is NO_LABEL if the text is a name. */
};

/* The text is a name, or else a label. */
struct wanted_type early_find_type(struct live_dictionary *live, const char *text);

/* Returns a number that rises whenever the answers of those two may change. */
uint64_t early_revision(const struct live_dictionary *live);

/* Asks for early types that are up to date, after so many more calls. Returns whether that leaves
 * something for early_learn to do. */
bool early_ask(struct live_dictionary *live, size_t n_new_calls);
bool early_is_due(struct live_dictionary *live);
/* Failures stick to the database. */
void early_learn(struct live_dictionary *live, struct database *database);

/* Returns a copy for an export, and learns them first if need be. It may be NULL. */
struct early_types *early_export(struct live_dictionary *live, struct database *database);
/* Copies those of a file, which are then never learned anew. */
void early_import(struct live_dictionary *live, const struct early_types *early);
