/* Chooses the clips to keep within a budget.
 *
 * A stratum is the calls of one cage, day and type. Each call has a fixed pseudo-random rank, and a
 * stratum keeps its calls of lowest rank (a bottom-k sample). That is a uniform sample of it, and
 * stays one as calls are added, as k falls, and as strata merge or split. All strata have the same
 * k (max-min fairness), so a small one is kept whole. */
#pragma once
#include "daemon/store/clip_sample.h"

struct sample_call {
    uint64_t call;
    struct call_stratum stratum;
    float size_mb; /* of its clip, or of one that can be cut; 0 if there can be none */
    bool has_clip, is_example;
    bool is_kept;
    uint32_t place, turn; /* the chooser's own */
};

/* Starts as all zeros. Between the functions below, its calls are in the order of their numbers. */
struct fair_sample {
    struct sample_call *calls;
    size_t n, capacity;
    uint64_t step; /* each call without a clip stands for so many */
    double clips_mb;
    const atomic_bool *is_cancelled; /* may be NULL */
};

/* Lists the clips that the folder has. */
void fair_sample_list_clips(struct fair_sample *sample, const char *store_folder,
                            struct database *database);

/* Looks up their strata as they now stand, and adds at most so many of the calls that have no clip.
 * Time and memory grow with those two numbers, and not with the store. Fails if cancelled. */
bool fair_sample_read_strata(struct fair_sample *sample, struct database *database,
                             size_t max_other_calls, struct error *error);

/* Keeps every example. The rest of the budget goes first to the newest calls of the last day, up to
 * `recent_mb`, and then to the strata. */
void fair_sample_choose(struct fair_sample *sample, double budget_mb, double recent_mb);

/* Deletes clips that are not kept, from the index `*next` on, until they all take no more than
 * `wanted_mb`. Returns how many. */
size_t fair_sample_delete(struct fair_sample *sample, const char *store_folder,
                          struct database *database, double wanted_mb, size_t *next);

/* NULL if it is not there. */
struct sample_call *fair_sample_find(const struct fair_sample *sample, uint64_t call);

void fair_sample_free(struct fair_sample *sample);
