#include "daemon/store/patches.h"

#include "daemon/store/packing.h"

#include <stdlib.h>

void transaction_add_patch(struct transaction *transaction, uint64_t call,
                           const struct patch *patch)
{
    struct value cells = pack(patch->cells, PATCH_CELLS);
    transaction_add(transaction, "INSERT INTO patches (call, grid, cells) VALUES (?, ?, ?)",
                    VALUES(WHOLE(call), WHOLE(patch->grid_version), cells));
    free((void *)cells.data);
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
    sqlite3_stmt *rows = database_query(
        database,
        "SELECT " PATCH_COLUMNS_SQL ", dictionary "
        "FROM calls JOIN patches USING (call) WHERE call = ? AND dictionary NOT NULL",
        VALUES(WHOLE(call)));
    return database_row(database, rows) && row_patch(database, rows, patch)
               ? memory_text(row_text(rows, 4))
               : NULL;
}

size_t stored_patches(struct database *database, const struct patch_query *query,
                      struct stored_patch *patches, size_t max_patches)
{
    sqlite3_stmt *rows = database_query(
        database,
        "SELECT " PATCH_COLUMNS_SQL ", label, time FROM labelled_calls JOIN patches USING (call) "
        "WHERE call > ?1 AND (?2 IS NULL OR dictionary = ?2) AND (?3 IS NULL OR cage = ?3) "
        "  AND grid = ?4 "
        "ORDER BY call LIMIT ?5",
        VALUES(WHOLE(query->after_call), TEXT(query->dictionary), TEXT(query->cage),
               WHOLE(query->grid_version), WHOLE(max_patches)));
    size_t count = 0;
    for (; database_row(database, rows) && row_patch(database, rows, &patches[count].patch);
         count++) {
        patches[count].call = row_whole(rows, 0);
        patches[count].label = sqlite3_column_int(rows, 4);
        patches[count].time_s = row_number(rows, 5);
    }
    return count;
}
