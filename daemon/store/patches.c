#include "daemon/store/patches.h"

#include "daemon/store/packing.h"

#include <stdlib.h>

void transaction_add_patch(struct transaction *transaction, uint64_t call,
                           const struct patch *patch)
{
    struct value cells = pack(patch->cells, PATCH_CELLS);
    transaction_add(transaction,
                    "INSERT INTO patches (call, grid, cells, texture) "
                    "VALUES (?1, ?2, ?3, nullif(?4, zeroblob(length(?4))))",
                    VALUES(WHOLE(call), WHOLE(patch->grid_version), cells,
                           BLOB(&patch->texture, sizeof patch->texture)));
    free((void *)cells.data);
}

struct texture row_texture(sqlite3_stmt *row, int column)
{
    struct texture texture = {0};
    const void *bytes = sqlite3_column_blob(row, column);
    if (bytes && sqlite3_column_bytes(row, column) == sizeof texture)
        memcpy(&texture, bytes, sizeof texture);
    return texture;
}

bool row_patch(struct database *database, sqlite3_stmt *row, struct patch *patch)
{
    patch->duration_ms = (float)row_number(row, 1);
    patch->grid_version = sqlite3_column_int(row, 2);
    patch->texture = row_texture(row, 4);
    bool is_whole =
        unpack_exactly(sqlite3_column_blob(row, 3), (size_t)sqlite3_column_bytes(row, 3),
                       patch->cells, PATCH_CELLS) &&
        patch->duration_ms > 0;
    if (!is_whole)
        database_report_damage(database, "a call's patch");
    return is_whole;
}

bool stored_patch(struct database *database, uint64_t call, struct patch *patch)
{
    sqlite3_stmt *rows = database_query(database,
                                        "SELECT " PATCH_COLUMNS_SQL
                                        " FROM calls JOIN patches USING (call) WHERE call = ?",
                                        VALUES(WHOLE(call)));
    return database_row(database, rows) && row_patch(database, rows, patch);
}

char *stored_call_patch(struct database *database, uint64_t call, struct patch *patch)
{
    sqlite3_stmt *rows = database_query(
        database,
        "SELECT " PATCH_COLUMNS_SQL ", dictionary "
        "FROM calls JOIN patches USING (call) WHERE call = ? AND dictionary NOT NULL",
        VALUES(WHOLE(call)));
    return database_row(database, rows) && row_patch(database, rows, patch)
               ? memory_text(row_text(rows, N_PATCH_COLUMNS_SQL))
               : NULL;
}

double stored_call_time_s(struct database *database, uint64_t call)
{
    return fmax(0, database_number(database, "SELECT time FROM labelled_calls WHERE call = ?",
                                   VALUES(WHOLE(call))));
}

bool row_stored_patch(struct database *database, sqlite3_stmt *row, struct stored_patch *call)
{
    call->call = row_whole(row, 0);
    call->label = sqlite3_column_int(row, N_PATCH_COLUMNS_SQL);
    call->time_s = row_number(row, N_PATCH_COLUMNS_SQL + 1);
    return row_patch(database, row, &call->patch);
}

size_t stored_patches(struct database *database, const struct patch_query *query,
                      struct stored_patch *patches, size_t max_patches)
{
    sqlite3_stmt *rows = database_query(database,
                                        "SELECT " PATCH_COLUMNS_SQL ", label, time "
                                        "FROM labelled_calls AS calls JOIN patches USING (call) "
                                        "WHERE call > ?1 AND dictionary = ?2 "
                                        "  AND grid = ?4 AND (?3 IS NULL OR version IS NOT ?3) "
                                        "ORDER BY call LIMIT ?5",
                                        VALUES(WHOLE(query->after_call), TEXT(query->dictionary),
                                               ID(query->unless_version),
                                               WHOLE(query->grid_version), WHOLE(max_patches)));
    size_t count = 0;
    while (database_row(database, rows) && row_stored_patch(database, rows, &patches[count]))
        count++;
    return count;
}

void stored_ends_of_days(struct database *database, const char *cage, uint64_t after_call,
                         double duration_ms, day_patch_fn *visit, void *user)
{
    sqlite3_stmt *rows = database_query(
        database,
        "WITH dated AS ("
        "  SELECT call, duration_ms, label, sort_time AS time, calls.dictionary, "
        "    coalesce(metadata ->> 'day', date(time, 'unixepoch', 'localtime')) AS day "
        "  FROM labelled_calls AS calls JOIN recordings USING (recording) "
        "  WHERE calls.cage = ?1), "
        "ends AS MATERIALIZED ("
        "  SELECT * FROM ("
        "    SELECT *, sum(duration_ms) OVER later - duration_ms AS later_ms, "
        "      max(call) OVER later AS last_call FROM dated "
        "    WINDOW later AS (PARTITION BY dictionary, day ORDER BY call DESC)) "
        "  WHERE later_ms <= ?3 AND last_call > ?2) "
        "SELECT " PATCH_COLUMNS_SQL ", label, time, "
        "  lag(last_call, 1, 0) OVER run <> last_call, lag(call) OVER run IS NULL "
        "FROM ends JOIN patches USING (call) WHERE grid = ?4 "
        "WINDOW run AS (PARTITION BY dictionary ORDER BY length(day), day, call) "
        "ORDER BY dictionary, length(day), day, call",
        VALUES(TEXT(cage), WHOLE(after_call), REAL(duration_ms), WHOLE(GRID_VERSION)));
    for (struct stored_patch call;
         database_row(database, rows) && row_stored_patch(database, rows, &call);)
        visit(user, &call, sqlite3_column_int(rows, N_PATCH_COLUMNS_SQL + 2),
              sqlite3_column_int(rows, N_PATCH_COLUMNS_SQL + 3));
}
