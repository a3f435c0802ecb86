#include "daemon/store/call_queries.h"

#include "daemon/store/stretches.h"

#include <pthread.h>
#include <stdlib.h>

/* Each query has a condition of its own on the times, and its own values from ?13 on. A "+" keeps
 * SQLite from using an index that does not give the order. */
#define MATCHES_SQL                                                                                \
    "(?3 IS NULL OR calls.cage = ?3) AND (?4 IS NULL OR label = ?4) "                              \
    "AND (?5 IS NULL OR calls.dictionary = ?5) AND (?6 IS NULL OR calls.recording = ?6) "          \
    "AND (?7 IS NULL OR outlier = ?7) AND (?8 IS NULL OR snr_db >= ?8) "                           \
    "AND (?9 IS NULL OR snr_db <= ?9) AND +onset_s >= ?10 AND +onset_s < ?11 "                     \
    "AND (?12 IS NULL OR NOT EXISTS (SELECT * FROM json_each(?12) WHERE value IS NOT coalesce("    \
    "  (SELECT metadata ->> key FROM trials WHERE cage = calls.cage AND from_time <= sort_time "   \
    "    AND coalesce(sort_time < to_time, 1) ORDER BY trial DESC), "                              \
    "  (SELECT metadata ->> key FROM recordings WHERE recording = calls.recording)"                \
    ") COLLATE NOCASE)) "
#define IN_TIME_SQL "+sort_time >= ?1 AND +sort_time < ?2 "

enum page_order {
    BY_NUMBER,
    BY_CLOCK,
    BY_PLACE, /* This is the order of time where the clock says nothing. */
    N_PAGE_ORDERS,
};

/* ?14 is the call that `next` names, or NULL. */
#define OF_NEXT_SQL(column, otherwise)                                                             \
    "coalesce((SELECT " column " FROM main.calls WHERE call = ?14), " otherwise ")"
#define PLACE_OF_NEXT_SQL(otherwise)                                                               \
    "(" OF_NEXT_SQL("recording", "coalesce(?6, " otherwise ")") ", " OF_NEXT_SQL(                  \
        "onset_s", otherwise) ", coalesce(?14, 0)) "

/* Each has a condition and an order, for the oldest first and for the newest first. */
/* clang-format off */
static const char *const orders[N_PAGE_ORDERS][2][2] = {
    [BY_NUMBER] = {{IN_TIME_SQL "AND call > coalesce(?14, 0)", "call"},
                   {IN_TIME_SQL "AND call < coalesce(?14, 1e18)", "call DESC"}},
    [BY_CLOCK] = {{"sort_time >= max(?1, " OF_NEXT_SQL("time", "?1") ") AND sort_time < ?2 "
                   "AND (call >= coalesce(?14, 0) OR sort_time > " OF_NEXT_SQL("time", "0") ")",
                   "sort_time, call"},
                  {"sort_time >= ?1 AND sort_time <= min(?2, " OF_NEXT_SQL("time", "?2") ") "
                   "AND +sort_time < ?2 "
                   "AND (call <= coalesce(?14, 1e18) OR sort_time < " OF_NEXT_SQL("time", "0") ")",
                   "sort_time DESC, call DESC"}},
    [BY_PLACE] = {{IN_TIME_SQL "AND (calls.recording, onset_s, call) >= " PLACE_OF_NEXT_SQL("-1")
                   "AND calls.recording <= coalesce(?6, 1e18)",
                   "calls.recording, onset_s, call"},
                  {IN_TIME_SQL "AND (calls.recording, onset_s, call) <= " PLACE_OF_NEXT_SQL("1e18")
                   "AND calls.recording >= coalesce(?6, 0)",
                   "calls.recording DESC, onset_s DESC, call DESC"}},
};
/* clang-format on */

static struct {
    char *page, *count;
} page_sql[N_PAGE_ORDERS][2];

static void make_page_sql(void)
{
    for (size_t order = 0; order < N_PAGE_ORDERS; order++)
        for (size_t newest_first = 0; newest_first < 2; newest_first++) {
            const char *const *parts = orders[order][newest_first];
            page_sql[order][newest_first].page =
                memory_format("SELECT %s FROM labelled_calls AS calls " CALL_JOINS_SQL
                              "WHERE %s AND " MATCHES_SQL "ORDER BY %s LIMIT ?13",
                              call_columns_sql(), parts[0], parts[1]);
            page_sql[order][newest_first].count =
                memory_format("SELECT count(*) FROM (SELECT 1 FROM labelled_calls AS calls "
                              "WHERE %s AND " MATCHES_SQL "LIMIT ?13)",
                              parts[0]);
        }
}

static enum page_order prepare_order(struct database *database, const struct call_query *query)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_page_sql);
    if (!query->by_time)
        return BY_NUMBER;
    return query->recording ||
                   database_has_row(database,
                                    "SELECT 1 FROM recordings WHERE start_from = 'modified'",
                                    NO_VALUES)
               ? BY_PLACE
               : BY_CLOCK;
}

static sqlite3_stmt *query_matches(struct database *database, const char *sql,
                                   const struct call_query *query, const char *dictionary,
                                   struct values own)
{
    enum {
        N_FILTERS = 12,
        MAX_OWN = 4,
    };
    char *metadata =
        cJSON_GetArraySize(query->metadata) ? cJSON_PrintUnformatted(query->metadata) : NULL;
    struct value values[N_FILTERS + MAX_OWN] = {
        REAL(query->from_s),
        REAL(query->to_s),
        TEXT(query->cage),
        ID(query->label),
        TEXT(dictionary),
        ID(query->recording),
        REAL(query->asks_outlier ? (double)query->is_outlier : NAN),
        REAL(query->min_snr_db),
        REAL(query->max_snr_db),
        REAL(query->span.onset_s),
        REAL(query->span.offset_s),
        TEXT(metadata)};
    memcpy(values + N_FILTERS, own.items, own.n * sizeof *values);
    sqlite3_stmt *rows = database_query(database, sql, (struct values){values, N_FILTERS + own.n});
    free(metadata);
    return rows;
}

uint64_t stored_match_count(struct database *database, const struct call_query *query,
                            const char *dictionary)
{
    enum page_order order = prepare_order(database, query);
    sqlite3_stmt *row =
        query_matches(database, page_sql[order][query->newest_first].count, query, dictionary,
                      VALUES(WHOLE(MAX_COUNTED_CALLS), ID(query->next)));
    return database_row(database, row) ? row_whole(row, 0) : 0;
}

uint64_t stored_calls_page(struct database *database, const struct call_query *query,
                           const char *dictionary, stored_call_fn *visit, void *user)
{
    enum page_order order = prepare_order(database, query);
    sqlite3_stmt *rows =
        query_matches(database, page_sql[order][query->newest_first].page, query, dictionary,
                      VALUES(WHOLE(query->limit + 1), ID(query->next)));
    uint64_t last = 0;
    for (size_t count = 0; database_row(database, rows); count++) {
        if (count == query->limit)
            return order == BY_NUMBER ? last : row_whole(rows, 0);
        last = row_whole(rows, 0);
        row_visit_call(rows, visit, user);
    }
    return 0;
}

#define RANKED_SQL(rank, from, condition)                                                          \
    "SELECT call, " rank " AS rank FROM " from " WHERE " IN_TIME_SQL "AND " MATCHES_SQL            \
    "AND " condition " ORDER BY rank, call LIMIT ?13"
#define FOLLOWS_SQL "(rank, call) > (?14, ?15)"
#define RATIO_SQL(a, b) "coalesce(max(" a " / " b ", " b " / " a "), 9)"

size_t stored_ranked_calls(struct database *database, const struct call_query *query,
                           const char *dictionary, struct grid_query grid,
                           struct ranked_call *calls, size_t max)
{
    /* clang-format off */
    static const char *const sql[N_GRID_ORDERS] = {
        [GRID_BY_TYPE] = RANKED_SQL(
            "1e7 * coalesce((SELECT rowid FROM dictionaries WHERE dictionary = calls.dictionary), 0) "
            "+ coalesce(label, 0) + (1 - coalesce(similarity, 0)) / 2",
            "labelled_calls AS calls", FOLLOWS_SQL),
        [GRID_BY_DOUBT] = RANKED_SQL(SURENESS_SQL, "labelled_calls AS calls",
                                     FOLLOWS_SQL " AND NOT " IS_SETTLED_SQL),
        [GRID_BY_LIKENESS] = RANKED_SQL(
            RATIO_SQL("duration_ms", "like_ms") " + " RATIO_SQL("mean_frequency_hz", "like_hz"),
            "(SELECT 1.0 * duration_ms AS like_ms, 1.0 * mean_frequency_hz AS like_hz "
            " FROM main.calls WHERE call = ?14) CROSS JOIN labelled_calls AS calls", "1"),
    };
    /* clang-format on */
    sqlite3_stmt *rows =
        query_matches(database, sql[grid.order], query, dictionary,
                      grid.order == GRID_BY_LIKENESS
                          ? VALUES(WHOLE(max), WHOLE(grid.like))
                          : VALUES(WHOLE(max), REAL(grid.after.rank), WHOLE(grid.after.call)));
    size_t n = 0;
    while (database_row(database, rows))
        calls[n++] = (struct ranked_call){row_number(rows, 1), row_whole(rows, 0)};
    return n;
}
