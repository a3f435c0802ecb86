#include "daemon/study/stages.h"

#include "core/numbers.h"
#include "core/stats/overlap.h"
#include "core/stats/predictability.h"
#include "core/stats/rarefaction.h"

#include <stdlib.h>

/* Each batch's type, as a number from 0 within its dictionary. */
struct numbering {
    size_t *types;
    size_t n_types; /* of the dictionary that has most */
};

/* An animal's calls in one group and one dictionary, since the types of two are not comparable. */
struct caller {
    size_t batch;               /* any batch of the caller's */
    uint64_t dictionary, group; /* ranks, which serve only to tell them apart */
};

/* The callers are sorted by dictionary and then by group. The three arrays are parallel. */
struct callers {
    struct caller *items;
    struct sequence *types, *steps;
    size_t n;
};

static struct numbering number_types(struct database *database, const struct batches *batches)
{
    struct numbering numbering = {NEW_ARRAY(size_t, batches->n), 0};
    sqlite3_stmt *rows = database_query(
        database,
        "SELECT batch, dense_rank() OVER (PARTITION BY dictionary ORDER BY label) FROM batches "
        "WHERE type NOT NULL",
        NO_VALUES);
    while (database_row(database, rows)) {
        numbering.types[row_whole(rows, 0)] = row_whole(rows, 1) - 1;
        numbering.n_types = size_max(numbering.n_types, row_whole(rows, 1));
    }
    return numbering;
}

static void read_sequences(const struct batches *batches, const struct numbering *numbering,
                           const char *list, struct sequence *types, struct sequence *steps)
{
    struct call_list calls = batches_list_calls(batches, list);
    *types = (struct sequence){NEW_ARRAY(size_t, calls.n), calls.n};
    *steps = (struct sequence){NEW_ARRAY(size_t, calls.n), 0};
    for (size_t i = 0; i < calls.n; i++) {
        const struct batched_call *call = &batches->calls[calls.serials[i]];
        types->items[i] = numbering->types[call->batch];
        if (i && call->follows && calls.serials[i - 1] + 1 == calls.serials[i])
            steps->items[steps->n++] = types->items[i - 1] * numbering->n_types + types->items[i];
    }
    free(calls.serials);
}

static struct callers read_callers(struct database *database, const struct batches *batches,
                                   const struct numbering *numbering, bool with_outliers)
{
    /* Each caller has a batch of its own, so there are no more callers than batches. */
    struct callers callers = {NEW_ARRAY(struct caller, batches->n),
                              NEW_ARRAY(struct sequence, batches->n),
                              NEW_ARRAY(struct sequence, batches->n), 0};
    sqlite3_stmt *rows = database_query(
        database,
        "SELECT min(batch), dense_rank() OVER (ORDER BY dictionary), "
        "  dense_rank() OVER (ORDER BY \"group\"), group_concat(iif(? OR label > 0, batch, NULL)) "
        "FROM batches WHERE type NOT NULL GROUP BY dictionary, \"group\", animal "
        "ORDER BY dictionary, \"group\", animal",
        VALUES(WHOLE(with_outliers)));
    for (; database_row(database, rows); callers.n++) {
        callers.items[callers.n] =
            (struct caller){row_whole(rows, 0), row_whole(rows, 1), row_whole(rows, 2)};
        read_sequences(batches, numbering, row_text(rows, 3), &callers.types[callers.n],
                       &callers.steps[callers.n]);
    }
    return callers;
}

static void free_callers(struct callers *callers)
{
    for (size_t i = 0; i < callers->n; i++) {
        free(callers->types[i].items);
        free(callers->steps[i].items);
    }
    free(callers->items);
    free(callers->types);
    free(callers->steps);
}

static void save_predictability(struct database *database, const struct callers *callers,
                                size_t n_types)
{
    size_t length = 0;
    for (size_t i = 0; i < callers->n; i++)
        length = rarefaction_length(length, callers->steps[i].n, MIN_PREDICTABILITY_STEPS);
    for (size_t i = 0; i < callers->n; i++) {
        struct predictability found = predictability_of(callers->steps[i], n_types, length);
        struct rarefied_sample sample = {
            .batch = callers->items[i].batch, .n_items = callers->steps[i].n, .run_length = length};
        rarefied_save(database, sample, "entropy_bits", found.entropy_bits);
        rarefied_save(database, sample, "stereotypy", found.stereotypy);
    }
}

/* The index of the next caller that has another dictionary or group than `first`. */
static size_t end_of_group(const struct callers *callers, size_t first)
{
    size_t end = first;
    while (end < callers->n && callers->items[end].group == callers->items[first].group &&
           callers->items[end].dictionary == callers->items[first].dictionary)
        end++;
    return end;
}

/* `a` and `b` are the first callers of two groups. */
static void save_overlap(struct database *database, const struct callers *callers, size_t a,
                         size_t b, const char *aspect, const struct sequence *sequences,
                         size_t n_possible)
{
    struct group_sequences first = {sequences + a, end_of_group(callers, a) - a};
    struct group_sequences second = {sequences + b, end_of_group(callers, b) - b};
    database_run(
        database,
        "INSERT INTO overlaps (first_group, second_group, aspect, animals, overlap) VALUES ("
        "  (SELECT \"group\" FROM batches WHERE batch = ?), "
        "  (SELECT \"group\" FROM batches WHERE batch = ?), ?, ?, ?)",
        VALUES(WHOLE(callers->items[a].batch), WHOLE(callers->items[b].batch), TEXT(aspect),
               WHOLE(first.n_animals + second.n_animals),
               REAL(overlap_of_groups(first, second, n_possible))));
}

static bool are_compared(struct database *database, const struct caller *a, const struct caller *b)
{
    return database_has_row(
        database,
        "SELECT 1 FROM overlapping_groups WHERE one = (SELECT \"group\" FROM batches WHERE batch = ?) "
        "  AND other = (SELECT \"group\" FROM batches WHERE batch = ?)",
        VALUES(WHOLE(a->batch), WHOLE(b->batch)));
}

static void save_overlaps(struct database *database, const struct callers *callers, size_t n_types)
{
    for (size_t a = 0; a < callers->n; a = end_of_group(callers, a))
        for (size_t b = end_of_group(callers, a);
             b < callers->n && callers->items[b].dictionary == callers->items[a].dictionary;
             b = end_of_group(callers, b)) {
            if (!are_compared(database, &callers->items[a], &callers->items[b]))
                continue;
            save_overlap(database, callers, a, b, "usage", callers->types, n_types);
            save_overlap(database, callers, a, b, "syntax", callers->steps, n_types * n_types);
        }
}

void syntax_compute(struct database *database, const struct batches *batches)
{
    struct numbering numbering = number_types(database, batches);
    /* Outliers are unlike each other, so a run of them is no fixed order. Steps to and from them
     * therefore say nothing of predictability. */
    struct callers callers = read_callers(database, batches, &numbering, false);
    save_predictability(database, &callers, numbering.n_types);
    free_callers(&callers);
    callers = read_callers(database, batches, &numbering, true);
    save_overlaps(database, &callers, numbering.n_types);
    free_callers(&callers);
    free(numbering.types);
}
