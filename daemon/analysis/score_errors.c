#include "daemon/analysis/score_errors.h"

#include "core/memory.h"

#include <stdlib.h>

const char *const score_error_names[] = {"miss", "false", "merge", "split"};

static void add_unpaired(struct score_errors *errors, struct score_error alone,
                         const struct intervals *own, const bool *is_paired,
                         const struct intervals *others)
{
    struct intervals covered = {0};
    for (size_t i = 0; i < others->n; i++)
        intervals_extend(&covered, others->items[i]);
    for (size_t i = 0; i < own->n; i++) {
        if (is_paired[i])
            continue;
        RESERVE(errors->items, errors->capacity, errors->n + 1);
        struct score_error *error = &errors->items[errors->n++];
        *error =
            (struct score_error){alone.kind, memory_text(alone.file), alone.channel, own->items[i]};
        if (intervals_overlap_s(&covered, own->items[i]) > 0)
            error->kind = alone.kind == SCORE_MISS ? SCORE_MERGE : SCORE_SPLIT;
    }
    free(covered.items);
}

static int by_onset(const void *a, const void *b)
{
    double left = ((const struct score_error *)a)->interval.onset_s;
    double right = ((const struct score_error *)b)->interval.onset_s;
    return (left > right) - (left < right);
}

void score_errors_add(struct score_errors *errors, const char *file, int channel,
                      const struct intervals *reference, const struct intervals *found,
                      const struct pair *pairs, size_t n_pairs)
{
    bool *is_detected = NEW_ARRAY(bool, reference->n);
    bool *is_true = NEW_ARRAY(bool, found->n);
    for (size_t i = 0; i < n_pairs; i++)
        is_detected[pairs[i].reference] = is_true[pairs[i].found] = true;
    size_t first = errors->n;
    add_unpaired(errors, (struct score_error){SCORE_MISS, .file = (char *)file, .channel = channel},
                 reference, is_detected, found);
    add_unpaired(errors,
                 (struct score_error){SCORE_FALSE, .file = (char *)file, .channel = channel}, found,
                 is_true, reference);
    if (errors->n > first)
        qsort(errors->items + first, errors->n - first, sizeof *errors->items, by_onset);
    free(is_true);
    free(is_detected);
}

void score_errors_free(struct score_errors *errors)
{
    for (size_t i = 0; i < errors->n; i++)
        free(errors->items[i].file);
    free(errors->items);
}
