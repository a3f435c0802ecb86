#include "daemon/store/training_sets.h"

#include "core/numbers.h"
#include "daemon/store/patches.h"
#include "daemon/store/relabelling.h"

#include <stdlib.h>

enum {
    EXAMPLES_PER_TYPE = 8,
    /* Examples come from a type's latest calls, whose clips are still there. */
    EXAMPLE_CANDIDATES = 64,
};

static void add_examples(struct transaction *transaction, const char *id, int label,
                         const struct training_set *training_set)
{
    uint64_t calls[EXAMPLE_CANDIDATES];
    float similarities[EXAMPLE_CANDIDATES];
    size_t n = 0;
    for (size_t i = training_set->n; i-- && n < EXAMPLE_CANDIDATES;)
        if (training_set->calls[i]->match.label == label) {
            calls[n] = training_set->calls[i]->id;
            similarities[n++] = training_set->calls[i]->match.similarity;
        }
    for (size_t n_chosen = 0; n_chosen < size_min(n, EXAMPLES_PER_TYPE); n_chosen++) {
        size_t best = vector_peak(similarities, n);
        similarities[best] = 0;
        transaction_add(
            transaction,
            "INSERT OR IGNORE INTO examples (call, dictionary, label) "
            "SELECT ?1, ?2, ?3 WHERE ?4 > "
            "(SELECT count(*) FROM examples WHERE dictionary = ?2 AND label = ?3)",
            VALUES(WHOLE(calls[best]), TEXT(id), WHOLE(label), WHOLE(EXAMPLES_PER_TYPE)));
    }
}

/* Drops those of the labels that this version no longer has, so that their clips can go. */
static void drop_ended_examples(struct transaction *transaction,
                                const struct dictionary *dictionary)
{
    char *text = labels_json(dictionary);
    transaction_add(transaction,
                    "DELETE FROM examples "
                    "WHERE dictionary = ? AND label NOT IN (SELECT value FROM json_each(?))",
                    VALUES(TEXT(dictionary->id), TEXT(text)));
    free(text);
}

void transaction_add_training_set(struct transaction *transaction,
                                  const struct dictionary *dictionary,
                                  const struct training_set *training_set)
{
    cJSON *ids = cJSON_CreateArray();
    for (size_t i = 0; i < training_set->n; i++)
        cJSON_AddItemToArray(ids, cJSON_CreateNumber((double)training_set->calls[i]->id));
    char *text = json_finish(ids);
    transaction_add(transaction, "UPDATE dictionaries SET sample = ? WHERE dictionary = ?",
                    VALUES(TEXT(text), TEXT(dictionary->id)));
    free(text);
    drop_ended_examples(transaction, dictionary);
    for (size_t i = 0; i < dictionary->n_entries; i++)
        add_examples(transaction, dictionary->id, dictionary->entries[i].label, training_set);
}

/* A file's own date is no time of recording. Without one, calls are ordered by the sheet's day. */
#define TRAINING_CALLS_SQL                                                                         \
    "SELECT " PATCH_COLUMNS_SQL ", iif(start_from = 'modified', NULL, time), "                     \
    "  86400 * (metadata ->> 'day') + onset_s "                                                    \
    "FROM calls JOIN patches USING (call) LEFT JOIN recordings USING (recording) "

static void add_to_training_set(struct database *database, sqlite3_stmt *rows,
                                struct training_set *training_set)
{
    for (struct patch patch; database_row(database, rows) && row_patch(database, rows, &patch);) {
        struct training_call *call = NEW(struct training_call);
        call->id = row_whole(rows, 0);
        call->patch = patch;
        call->time_s = sqlite3_column_double(rows, N_PATCH_COLUMNS_SQL);
        call->age_s =
            call->time_s ? call->time_s : sqlite3_column_double(rows, N_PATCH_COLUMNS_SQL + 1);
        training_set_add(training_set, call);
    }
}

struct training_pool stored_newest_pool(struct database *database, const char *dictionary)
{
    double grid = database_number(database,
                                  "SELECT grid FROM calls JOIN patches USING (call) "
                                  "WHERE dictionary = ? AND grid <> ? ORDER BY call DESC LIMIT 1",
                                  VALUES(TEXT(dictionary), WHOLE(NO_GRID)));
    return (struct training_pool){dictionary, isnan(grid) ? GRID_VERSION : (int)grid};
}

void stored_learned_calls(struct database *database, struct training_pool pool,
                          struct training_set *training_set)
{
    sqlite3_stmt *rows = database_query(
        database,
        TRAINING_CALLS_SQL
        "WHERE call IN (SELECT value FROM dictionaries, json_each(sample) WHERE dictionary = ?) "
        "  AND grid = ? AND superseded IS NULL ORDER BY call",
        VALUES(TEXT(pool.dictionary), WHOLE(pool.grid_version)));
    add_to_training_set(database, rows, training_set);
}

void stored_later_calls(struct database *database, struct training_pool pool, size_t max_calls,
                        struct training_set *training_set)
{
    uint64_t last = training_set->n ? training_set->calls[training_set->n - 1]->id : 0;
    sqlite3_stmt *rows = database_query(
        database,
        TRAINING_CALLS_SQL
        "WHERE call IN ("
        "  SELECT call FROM calls JOIN patches USING (call) "
        "  WHERE dictionary = ? AND grid = ? AND call > ? AND superseded IS NULL "
        "  ORDER BY call DESC LIMIT ?) "
        "ORDER BY call",
        VALUES(TEXT(pool.dictionary), WHOLE(pool.grid_version), WHOLE(last), WHOLE(max_calls)));
    add_to_training_set(database, rows, training_set);
}

size_t stored_unlearned_count(struct database *database, struct training_pool pool,
                              uint64_t last_call, size_t max_calls)
{
    return database_whole(
        database,
        "SELECT count(*) FROM (SELECT 1 FROM calls JOIN patches USING (call) "
        "  WHERE dictionary = ?1 AND grid = ?2 AND superseded IS NULL AND call <= ?3 "
        "AND call > "
        "    coalesce((SELECT sample ->> '$[#-1]' FROM dictionaries WHERE dictionary = ?1), 0) "
        "  ORDER BY call DESC LIMIT ?4)",
        VALUES(TEXT(pool.dictionary), WHOLE(pool.grid_version), WHOLE(last_call),
               WHOLE(max_calls)));
}

void stored_even_calls(struct database *database, struct training_pool pool, size_t max_calls,
                       struct training_set *training_set)
{
    sqlite3_stmt *rows = database_query(
        database,
        /* Ranked by their sound, so that the order of files does not matter. */
        "WITH pool AS MATERIALIZED ("
        "  SELECT call, mean_hz, duration_ms, energy_db FROM calls JOIN patches USING (call) "
        "  WHERE dictionary = ?1 AND grid = ?2 AND superseded IS NULL), "
        "ranked AS ("
        "  SELECT call, row_number() OVER (ORDER BY mean_hz, duration_ms, "
        "energy_db) AS rank FROM pool) " TRAINING_CALLS_SQL
        "WHERE call IN (SELECT call FROM ranked, (SELECT count(*) AS n FROM pool) "
        "  WHERE rank * ?3 / n > (rank - 1) * ?3 / n) "
        "ORDER BY call",
        VALUES(TEXT(pool.dictionary), WHOLE(pool.grid_version), WHOLE(max_calls)));
    add_to_training_set(database, rows, training_set);
}

bool stored_is_example(struct database *database, uint64_t call)
{
    /* A failed query gives NaN. */
    return database_number(database, "SELECT count(*) FROM examples WHERE call = ?",
                           VALUES(WHOLE(call))) != 0;
}
