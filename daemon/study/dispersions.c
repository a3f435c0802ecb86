#include "daemon/study/stages.h"

#include "core/stats/dispersion.h"
#include "core/stats/rarefaction.h"
#include "proto/json.h"

#include <stdlib.h>

/* One animal's calls of one class. */
struct member {
    uint64_t class_row;
    struct call_list calls;
    struct scaled_sample sample; /* of the measure at hand */
};

static void save_member(struct database *database, const struct member *member, size_t measure,
                        size_t length, size_t tail_length)
{
    const struct scaled_sample *sample = &member->sample;
    struct dispersion dispersion = dispersion_of(sample->values, sample->n, length);
    struct tails tails = tails_of(sample->values, sample->n, tail_length);
    const struct {
        const char *name;
        double value;
        int decimals;
        size_t run_length;
    } statistics[] = {{"sd", dispersion.sd, 6, length}, {"q1", dispersion.q1, 4, length},
                      {"q2", dispersion.q2, 4, length}, {"q3", dispersion.q3, 4, length},
                      {"p1", tails.p1, 4, tail_length}, {"p99", tails.p99, 4, tail_length}};
    for (size_t i = 0; i < COUNT_OF(statistics); i++)
        database_run(
            database,
            "INSERT INTO measures (\"group\", animal, kind, class, measure, statistic, value, "
            "  run_length) SELECT \"group\", animal, kind, class, ?, ?, ?, ? "
            "FROM classes WHERE rowid = ?",
            VALUES(TEXT(measure_formats[measure].name), TEXT(statistics[i].name),
                   REAL(rounded(statistics[i].value / sample->scale, statistics[i].decimals)),
                   ID(statistics[i].run_length), WHOLE(member->class_row)));
}

/* The members are all the animals that have one class, and they share its run lengths. */
static void compute_measure(struct database *database, const struct batches *batches,
                            struct member *members, size_t n_members, size_t measure)
{
    size_t length = 0;
    size_t tail_length = 0;
    for (size_t i = 0; i < n_members; i++) {
        members[i].sample = batches_sample(batches, members[i].calls, measure);
        length = rarefaction_length(length, members[i].sample.n, MIN_DISPERSION_VALUES);
        tail_length = rarefaction_length(tail_length, members[i].sample.n, MIN_TAIL_VALUES);
    }
    for (size_t i = 0; i < n_members; i++) {
        if (members[i].sample.n)
            save_member(database, &members[i], measure, length, tail_length);
        free(members[i].sample.values);
    }
}

void dispersions_compute(struct database *database, const struct batches *batches)
{
    struct member *members = NULL;
    size_t n = 0;
    size_t capacity = 0;
    sqlite3_stmt *rows = database_query(
        database,
        "SELECT rowid, batches, rowid = max(rowid) OVER (PARTITION BY kind, class) AS is_last "
        "FROM classes ORDER BY kind, class, rowid",
        NO_VALUES);
    while (database_row(database, rows)) {
        RESERVE(members, capacity, n + 1);
        members[n++] = (struct member){.class_row = row_whole(rows, 0),
                                       .calls = batches_list_calls(batches, row_text(rows, 1))};
        if (!row_whole(rows, 2))
            continue;
        for (size_t measure = 0; measure < N_MEASURES; measure++)
            compute_measure(database, batches, members, n, measure);
        while (n)
            free(members[--n].calls.serials);
    }
    while (n) /* the query failed within a class */
        free(members[--n].calls.serials);
    free(members);
}
