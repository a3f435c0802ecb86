#include "daemon/store/calls.h"

#include "daemon/store/packing.h"

#include <stdlib.h>
#include <string.h>

static double rounded(double value, int decimals)
{
    double scale = pow(10, decimals);
    return round(value * scale) / scale + 0.0;
}

struct transaction *transaction_of_recording(const struct recording *recording)
{
    const struct cage_config *cage = recording->cage;
    struct transaction *transaction = transaction_create(NULL);
    transaction_add(
        transaction,
        "INSERT INTO recordings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, coalesce(?, '{}'), ?)",
        VALUES(WHOLE(recording->id), TEXT(cage->name), TEXT(recording->source),
               WHOLE(cage->channel), WHOLE(recording->rate_hz), TEXT(preset_names[cage->preset]),
               TEXT(recording->dictionary), REAL(recording->start_time_s), TEXT(recording->squeakd),
               TEXT(recording->settings), TEXT(recording->metadata), ID(recording->origin)));
    if (cage->source.kind != SOURCE_NONE || recording->origin)
        transaction_add(transaction, "INSERT OR IGNORE INTO meta VALUES ('live', 1)", NO_VALUES);
    return transaction;
}

struct transaction *transaction_of_gap(const struct gap *gap)
{
    struct transaction *transaction = transaction_create(event_gap(gap));
    transaction_add(
        transaction, "INSERT INTO gaps VALUES (?, ?, ?, ?, ?)",
        VALUES(SEQ, TEXT(gap->cage), REAL(gap->from_s), REAL(gap->to_s), TEXT(gap->reason)));
    return transaction;
}

struct transaction *transaction_of_call(const struct heard_call *heard)
{
    const struct measures *measures = &heard->call->measures;
    const struct labelling *labelling = &heard->labelling;
    struct verdict verdict = labelling->verdict;
    enum {
        N_FIRST = 17
    };
    struct value values[N_FIRST + N_MEASURES] = {
        WHOLE(heard->id),
        SEQ,
        TEXT(heard->cage),
        WHOLE(heard->recording),
        REAL(rounded(heard->onset_s, 6)),
        REAL(rounded(heard->offset_s, 6)),
        REAL(rounded(heard->time_s, 3)),
        TEXT(labelling->dictionary),
        ID(verdict.label),
        ID(labelling->version),
        ID(labelling->learned_label),
        ID(labelling->version),
        REAL(verdict.label ? rounded(verdict.similarity, 3) : NAN),
        WHOLE(verdict.outlier),
        TEXT(measures->jump_class),
        WHOLE(measures->harmonic),
        WHOLE(measures->clipped),
    };
    for (size_t i = 0; i < N_MEASURES; i++)
        values[N_FIRST + i] = REAL(rounded(measures->values[i], measure_formats[i].decimals));

    struct transaction *transaction = transaction_create(event_call(heard));
    transaction_add(
        transaction,
        "INSERT INTO calls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, "
        "?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, NULL, NULL)",
        (struct values){values, COUNT_OF(values)});
    struct value cells = pack(heard->call->patch.cells, PATCH_CELLS);
    transaction_add(transaction, "INSERT INTO patches VALUES (?, ?, ?)",
                    VALUES(WHOLE(heard->id), WHOLE(GRID_VERSION), cells));
    free((void *)cells.data);
    return transaction;
}

void transaction_add_listening(struct transaction *transaction, const struct listening *listening)
{
    transaction_add(transaction, "INSERT OR REPLACE INTO listening VALUES (?, ?, ?, ?, ?)",
                    VALUES(WHOLE(listening->recording), REAL(listening->from_s),
                           REAL(listening->to_s), REAL(listening->from_time_s),
                           REAL(listening->to_time_s)));
}

void transaction_add_relabelling(struct transaction *transaction, uint64_t call,
                                 struct verdict verdict, int version)
{
    transaction_add(transaction,
                    "UPDATE calls SET learned_label = ?, version = ?, similarity = ?, outlier = ? "
                    "WHERE call = ?",
                    VALUES(WHOLE(verdict.label), WHOLE(version),
                           REAL(rounded(verdict.similarity, 3)), WHOLE(verdict.outlier),
                           WHOLE(call)));
}

double stored_cage_until_s(struct database *database, const char *cage)
{
    return database_number(database,
                           "SELECT max(time) FROM ("
                           "  SELECT to_time AS time FROM listening WHERE recording ="
                           "    (SELECT max(recording) FROM recordings JOIN listening USING "
                           "(recording) WHERE cage = ?1)"
                           "  UNION ALL SELECT * FROM (SELECT to_time FROM gaps WHERE cage = ?1 "
                           "ORDER BY seq DESC LIMIT 1))",
                           VALUES(TEXT(cage)));
}

bool row_patch(struct database *database, sqlite3_stmt *row, struct patch *patch)
{
    patch->duration_ms = (float)row_number(row, 1);
    patch->grid_version = sqlite3_column_int(row, 2);
    bool is_whole =
        unpack_exactly(sqlite3_column_blob(row, 3), (size_t)sqlite3_column_bytes(row, 3),
                       patch->cells, PATCH_CELLS) &&
        patch->duration_ms > 0;
    if (!is_whole)
        database_report_damage(database, "a call's patch");
    return is_whole;
}

char *stored_call_patch(struct database *database, uint64_t call, struct patch *patch)
{
    sqlite3_stmt *rows =
        database_query(database,
                       "SELECT " PATCH_COLUMNS_SQL ", dictionary FROM calls JOIN "
                       "patches USING (call) WHERE call = ? AND dictionary NOT NULL",
                       VALUES(WHOLE(call)));
    return database_row(database, rows) && row_patch(database, rows, patch)
               ? memory_text(row_text(rows, 4))
               : NULL;
}

#define PAGE_SQL(order)                                                                            \
    "SELECT call, " CURRENT_EVENT_SQL " "                                                          \
    "FROM labelled_calls AS calls JOIN events USING (seq) "                                        \
    "WHERE call > ?1 AND call < ?2 AND time >= ?3 AND time < ?4 "                                  \
    "    AND (?5 IS NULL OR calls.cage = ?5) AND (?6 IS NULL OR label = ?6) "                      \
    "    AND (?7 IS NULL OR dictionary = ?7 "                                                      \
    "        OR dictionary IN (SELECT dictionary FROM dictionaries WHERE name = ?7)) "             \
    "ORDER BY call " order " LIMIT ?8"

void stored_calls_page(struct database *database, const struct call_query *query,
                       const char *dictionary, cJSON *reply)
{
    sqlite3_stmt *rows =
        database_query(database, query->newest_first ? PAGE_SQL("DESC") : PAGE_SQL("ASC"),
                       VALUES(WHOLE(query->after_call), WHOLE(query->before_call),
                              REAL(query->from_s), REAL(query->to_s), TEXT(query->cage),
                              ID(query->label), TEXT(dictionary), WHOLE(query->limit + 1)));
    cJSON *calls = cJSON_AddArrayToObject(reply, "calls");
    uint64_t last = 0;
    size_t count = 0;
    for (; database_row(database, rows) && count++ < query->limit;) {
        last = row_whole(rows, 0);
        cJSON_AddItemToArray(calls, cJSON_CreateRaw(row_text(rows, 1)));
    }
    json_add_id(reply, "next", count > query->limit ? last : 0);
}

size_t stored_events(struct database *database, const struct subscription *subscription,
                     uint64_t *seq, struct message **messages, size_t max)
{
    sqlite3_stmt *rows = database_query(
        database, "SELECT seq, type, cage, json FROM events WHERE seq > ? ORDER BY seq LIMIT ?",
        VALUES(WHOLE(*seq), WHOLE(max)));
    size_t count = 0;
    while (database_row(database, rows)) {
        *seq = row_whole(rows, 0);
        enum topic topic = topic_named(row_text(rows, 1));
        if (subscription_covers(subscription, topic, row_text(rows, 2)))
            messages[count++] = message_of_text(topic, row_text(rows, 2), *seq, row_text(rows, 3));
    }
    return count;
}
