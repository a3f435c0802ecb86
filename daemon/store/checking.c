#include "daemon/store/checking.h"

#include <stdlib.h>

#define CHECKABLE_SQL                                                                              \
    "SELECT recording FROM recordings WHERE origin IS NULL "                                       \
    "AND (path NOT NULL OR settings ->> '$.\"audio.continuous\"' = 'yes')"

struct stored_recordings stored_checkable_recordings(struct database *database)
{
    size_t n_ids;
    double *ids = database_numbers(database, CHECKABLE_SQL " ORDER BY 1", NO_VALUES, &n_ids);
    struct stored_recordings all = {NEW_ARRAY(struct stored_recording, n_ids), 0, n_ids};
    for (size_t i = 0; i < n_ids; i++) {
        all.items[all.n] = stored_recording(database, (uint64_t)ids[i]);
        all.n += all.items[all.n].id != 0;
    }
    free(ids);
    return all;
}

void stored_found_calls(struct database *database, uint64_t recording, struct interval span,
                        void (*visit)(void *user, struct interval call, bool counts), void *user)
{
    sqlite3_stmt *rows = database_query(
        database,
        "SELECT onset_s, offset_s, NOT (coalesce(interference, 0) OR coalesce(types.rejected, 0)) "
        "FROM calls LEFT JOIN types "
        "  ON types.dictionary = calls.dictionary AND types.label = learned_label "
        "WHERE recording = ?1 AND onset_s > ?2 - " LONGEST_CALL_SQL " AND onset_s < ?3 "
        "  AND offset_s > ?2 AND drawn_contour IS NULL AND from_cage IS NULL ORDER BY onset_s",
        VALUES(WHOLE(recording), REAL(span.onset_s), REAL(span.offset_s)));
    while (database_row(database, rows))
        visit(user, (struct interval){row_number(rows, 0), row_number(rows, 1)},
              row_whole(rows, 2));
}

#define MEASURED_SQL                                                                               \
    "SELECT calls.recording, onset_s, offset_s, duration_ms, snr_db, wiener_entropy, "             \
    "  mean_frequency_hz, " SURENESS_SQL ", EXISTS (SELECT * FROM checked "                        \
    "    WHERE recording = calls.recording AND (onset_s + offset_s) / 2 BETWEEN from_s AND to_s) " \
    "FROM labelled_calls AS calls WHERE rejected_for IS NOT 'gap' AND "

static void visit_measured(struct database *database, const char *sql, struct values values,
                           measured_call_fn *visit, void *user)
{
    for (sqlite3_stmt *rows = database_query(database, sql, values); database_row(database, rows);)
        visit(user,
              &(struct measured_call){
                  .stretch = {row_whole(rows, 0), stretch_index_of((struct interval){
                                                      row_number(rows, 1), row_number(rows, 2)})},
                  .duration_ms = row_number(rows, 3),
                  .snr_db = row_number(rows, 4),
                  .wiener_entropy = row_number(rows, 5),
                  .mean_frequency_hz = row_number(rows, 6),
                  .sureness = row_number(rows, 7),
                  .is_checked = row_whole(rows, 8)});
}

/* Both read only an index. */
#define ALL_CALLS_SQL "FROM calls WHERE recording IN (" CHECKABLE_SQL ") "
#define CHECKED_CALLS_SQL                                                                          \
    "FROM checked CROSS JOIN calls ON calls.recording = checked.recording "                        \
    "WHERE onset_s >= from_s AND onset_s < to_s "
/* Multiples of the golden ratio spread the calls evenly, with no period that song could share. */
#define SOME_SQL(calls)                                                                            \
    MEASURED_SQL "call IN (SELECT call " calls "AND call % 1000000007 * 2654435769 % 4294967296 "  \
                 "  < 4294967296.0 * ? / (SELECT count(*) " calls "))"

void stored_some_calls(struct database *database, bool only_checked, size_t n_wanted,
                       measured_call_fn *visit, void *user)
{
    visit_measured(database, only_checked ? SOME_SQL(CHECKED_CALLS_SQL) : SOME_SQL(ALL_CALLS_SQL),
                   VALUES(WHOLE(n_wanted)), visit, user);
}

void stored_calls_of_stretch(struct database *database, struct stretch_id stretch,
                             measured_call_fn *visit, void *user)
{
    struct interval span = stretch_span(stretch.index);
    visit_measured(database,
                   MEASURED_SQL "recording = ?1 AND onset_s > ?2 - " LONGEST_CALL_SQL
                                " AND onset_s < ?3 AND onset_s + offset_s >= 2 * ?2 "
                                "AND onset_s + offset_s < 2 * ?3",
                   VALUES(WHOLE(stretch.recording), REAL(span.onset_s), REAL(span.offset_s)), visit,
                   user);
}
