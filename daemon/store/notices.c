#include "daemon/store/notices.h"

#include "daemon/store/recordings.h"

#define NOTICE_COLUMNS_SQL                                                                         \
    "kind, since, time, until, has_lasted, calls, usual_calls, listened_s, past_days, pitch_hz, "  \
    "duration_ms, deafer_db"

void transaction_add_notice(struct transaction *transaction, const struct cage_notice *notice)
{
    const struct notice *own = &notice->notice;
    transaction_set_event(transaction, saved_event_of_notice(notice));
    transaction_add(transaction,
                    "INSERT INTO notices (seq, cage, " NOTICE_COLUMNS_SQL ") "
                    "VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    VALUES(SEQ, TEXT(notice->cage.name), TEXT(notice_kind_names[own->kind]),
                           REAL(own->since_s), REAL(own->time_s), REAL(own->until_s),
                           WHOLE(own->has_lasted), WHOLE(own->n_calls), REAL(own->n_usual),
                           REAL(own->listened_s), WHOLE(own->past_days), REAL(own->pitch_hz),
                           REAL(own->duration_ms), REAL(own->deafer_db)));
    for (size_t i = 0; i < own->n_examples; i++)
        transaction_add(transaction, "INSERT INTO notice_examples (call, seq) VALUES (?, ?)",
                        VALUES(WHOLE(own->examples[i]), SEQ));
}

void transaction_end_notice(struct transaction *transaction, const struct cage_notice *notice)
{
    const struct notice *own = &notice->notice;
    transaction_add(
        transaction,
        "UPDATE notices SET until = ?, has_lasted = ? WHERE cage = ? AND time = ? AND kind = ?",
        VALUES(REAL(own->until_s), WHOLE(own->has_lasted), TEXT(notice->cage.name),
               REAL(own->time_s), TEXT(notice_kind_names[own->kind])));
}

void transaction_set_judged(struct transaction *transaction, const char *cage, double until_s)
{
    transaction_add(transaction, "REPLACE INTO watched (cage, judged_until) VALUES (?, ?)",
                    VALUES(TEXT(cage), REAL(until_s)));
}

void transaction_unjudge_for_recordings(struct transaction *transaction, uint64_t after_recording)
{
    transaction_add(transaction,
                    "UPDATE watched SET judged_until = first FROM ("
                    "  SELECT cage AS own, min(start_time) AS first FROM recordings "
                    "  WHERE recording > ? GROUP BY cage) "
                    "WHERE cage = own AND judged_until > first",
                    VALUES(WHOLE(after_recording)));
#define JUDGED_SQL "coalesce((SELECT judged_until FROM watched WHERE cage = notices.cage), -1e99)"
    transaction_add(transaction, "DELETE FROM notices WHERE time > " JUDGED_SQL, NO_VALUES);
    transaction_add(transaction,
                    "UPDATE notices SET until = NULL, has_lasted = 0 "
                    "WHERE kind <> 'new_type' AND until > " JUDGED_SQL,
                    NO_VALUES);
}

static void read_examples(struct database *database, uint64_t seq, struct notice *notice)
{
    sqlite3_stmt *rows = database_query(database,
                                        "SELECT call FROM notice_examples JOIN calls USING (call) "
                                        "WHERE notice_examples.seq = ? ORDER BY time LIMIT ?",
                                        VALUES(WHOLE(seq), WHOLE(MAX_NOTICE_EXAMPLES)));
    while (database_row(database, rows))
        notice->examples[notice->n_examples++] = row_whole(rows, 0);
}

struct notices stored_notices(struct database *database, const char *cage, double by_s)
{
    sqlite3_stmt *rows = database_query(database,
                                        "SELECT " NOTICE_COLUMNS_SQL ", seq FROM notices "
                                        "WHERE cage = ? AND time <= ? ORDER BY time, seq",
                                        VALUES(TEXT(cage), REAL(by_s)));
    struct notices notices = {0};
    while (database_row(database, rows)) {
        struct notice notice = {.kind = (enum notice_kind)row_choice(
                                    database, rows, 0, notice_kind_names, N_NOTICE_KINDS),
                                .since_s = row_number(rows, 1),
                                .time_s = row_number(rows, 2),
                                .until_s = row_number(rows, 3),
                                .has_lasted = row_whole(rows, 4),
                                .n_calls = row_number(rows, 5),
                                .n_usual = row_number(rows, 6),
                                .listened_s = row_number(rows, 7),
                                .past_days = sqlite3_column_int(rows, 8),
                                .pitch_hz = row_number(rows, 9),
                                .duration_ms = row_number(rows, 10),
                                .deafer_db = row_number(rows, 11)};
        read_examples(database, row_whole(rows, 12), &notice);
        notices_add(&notices, &notice);
    }
    return notices;
}

double *stored_arrivals(struct database *database, const char *cage, size_t *count)
{
    return database_numbers(
        database,
        "SELECT min(time) FROM ("
        "  SELECT time, " ANIMAL_SQL " AS animal "
        "  FROM (SELECT from_time AS time, metadata FROM trials WHERE cage = ?1 "
        "    UNION ALL SELECT start_time, metadata FROM recordings "
        "    WHERE cage = ?1 AND metadata <> '{}' AND start_from IS NOT 'modified')) "
        "WHERE animal NOT NULL GROUP BY animal ORDER BY 1 LIMIT -1 OFFSET 1",
        VALUES(TEXT(cage)), count);
}

#define DESCRIBED_SQL                                                                              \
    "SELECT call, time, duration_ms, median_hz, start_hz, end_hz, min_hz, max_hz, sinuosity, "     \
    "  mean_frequency_hz, wiener_entropy, fm_deg, goodness_of_pitch "                              \
    "FROM labelled_calls WHERE NOT rejected AND time NOT NULL AND "

static void add_described(struct database *database, sqlite3_stmt *rows,
                          struct described_calls *calls)
{
    while (database_row(database, rows)) {
        struct call_measures measures = {.duration_ms = row_number(rows, 2),
                                         .median_hz = row_number(rows, 3),
                                         .start_hz = row_number(rows, 4),
                                         .end_hz = row_number(rows, 5),
                                         .min_hz = row_number(rows, 6),
                                         .max_hz = row_number(rows, 7),
                                         .sinuosity = row_number(rows, 8),
                                         .mean_frequency_hz = row_number(rows, 9),
                                         .wiener_entropy = row_number(rows, 10),
                                         .fm_deg = row_number(rows, 11),
                                         .goodness_of_pitch = row_number(rows, 12)};
        struct described_call call =
            describe_call(row_whole(rows, 0), row_number(rows, 1), &measures);
        described_calls_add(calls, &call);
    }
}

/* The sample is chosen on the index alone, by a hash of the call's number. Every nth call in turn
 * would miss most syllables of a song that repeats. */
void stored_described_calls(struct database *database, const char *cage, double from_s, double to_s,
                            size_t stride, struct described_calls *calls)
{
    add_described(
        database,
        database_query(
            database,
            DESCRIBED_SQL
            "cage = ? AND sort_time >= ? AND sort_time < ? "
            "AND (call % 2147483647 * 1327217885 % 2147483647) * ? < 2147483647 ORDER BY sort_time",
            VALUES(TEXT(cage), REAL(from_s), REAL(to_s), WHOLE(stride))),
        calls);
}

void stored_described_call(struct database *database, uint64_t call, struct described_calls *calls)
{
    add_described(database, database_query(database, DESCRIBED_SQL "call = ?", VALUES(WHOLE(call))),
                  calls);
}

double stored_faintest_dbfs(struct database *database, const char *cage, double from_s, double to_s)
{
    return database_number(
        database,
        "SELECT avg(faintest_dbfs) FROM recordings JOIN sensitivity USING (recording) "
        "WHERE cage = ? AND from_s >= ? - start_time AND from_s < ? - start_time",
        VALUES(TEXT(cage), REAL(from_s), REAL(to_s)));
}
