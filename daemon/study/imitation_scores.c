#include "daemon/study/imitation_scores.h"

#include "core/stats/likeness.h"
#include "core/stats/rarefaction.h"
#include "daemon/study/rarefied.h"
#include "daemon/study/study.h"

#include <stdlib.h>

struct pupil {
    size_t batch; /* one of its own */
    struct pupil_call *calls;
    size_t n_calls, capacity;
};

static struct tutor read_tutor(struct database *database)
{
    struct tutor tutor = {0};
    tutor.shares = database_numbers(database, "SELECT share FROM tutor_types ORDER BY type",
                                    NO_VALUES, &tutor.n_types);
    tutor.step_shares = NEW_ARRAY(double, tutor.n_types *tutor.n_types);
    sqlite3_stmt *rows =
        database_query(database, "SELECT from_type, to_type, share FROM tutor_steps", NO_VALUES);
    while (database_row(database, rows))
        tutor.step_shares[row_whole(rows, 0) * tutor.n_types + row_whole(rows, 1)] +=
            row_number(rows, 2);
    return tutor;
}

static struct pupil *read_pupils(struct database *database, size_t *n_pupils)
{
    struct pupil *pupils = NULL;
    size_t n = 0;
    size_t capacity = 0;
    sqlite3_stmt *rows = database_query(
        database, "SELECT first_batch, type, similarity, follows FROM pupil_calls ORDER BY serial",
        NO_VALUES);
    while (database_row(database, rows)) {
        if (!n || pupils[n - 1].batch != row_whole(rows, 0)) {
            RESERVE(pupils, capacity, n + 1);
            pupils[n++] = (struct pupil){.batch = row_whole(rows, 0)};
        }
        struct pupil *pupil = &pupils[n - 1];
        RESERVE(pupil->calls, pupil->capacity, pupil->n_calls + 1);
        pupil->calls[pupil->n_calls++] =
            (struct pupil_call){row_whole(rows, 1), (float)row_number(rows, 2), row_whole(rows, 3)};
    }
    *n_pupils = n;
    return pupils;
}

void imitation_scores_compute(struct database *database)
{
    database_script(database, study_sql("imitation.sql"));
    struct tutor tutor = read_tutor(database);
    bool has_order = database_has_row(database, "SELECT 1 FROM tutor_steps", NO_VALUES);
    size_t n_pupils;
    struct pupil *pupils = read_pupils(database, &n_pupils);
    size_t length = 0;
    for (size_t i = 0; i < n_pupils; i++)
        length = rarefaction_length(length, pupils[i].n_calls, MIN_LIKENESS_CALLS);
    for (size_t i = 0; i < n_pupils; i++) {
        struct likeness found = likeness_of(&tutor, pupils[i].calls, pupils[i].n_calls, length);
        struct rarefied_sample sample = {
            .batch = pupils[i].batch, .n_items = pupils[i].n_calls, .run_length = length};
        rarefied_save(database, sample, "sound", found.sound);
        if (has_order)
            rarefied_save(database, sample, "sequence", found.sequence);
        free(pupils[i].calls);
    }
    free(pupils);
    free(tutor.shares);
    free(tutor.step_shares);
}
