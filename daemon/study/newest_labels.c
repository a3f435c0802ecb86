/* Labels differ between versions, so a report puts all its calls under one. Temporary views of the
 * same names stand in for the table of calls, and for the views that read it. */
#include "daemon/store/dictionaries.h"
#include "daemon/store/patches.h"
#include "daemon/study/study.h"
#include "proto/call_row.h"

#include <stdlib.h>

/* The calls of a rejected type are passed over, and so stay rejected. */
static void relabel(struct database *database, const struct dictionary *newest)
{
    sqlite3_stmt *rows = database_query(
        database,
        "SELECT " PATCH_COLUMNS_SQL " FROM chosen CROSS JOIN calls "
        "  ON calls.recording = chosen.recording AND onset_s >= at_s AND onset_s < end_s "
        "CROSS JOIN patches USING (call) "
        "WHERE dictionary = ?1 AND version IS NOT ?2 AND grid = ?3 AND NOT EXISTS ("
        "  SELECT * FROM types WHERE dictionary = ?1 AND label = learned_label AND rejected)",
        VALUES(TEXT(newest->id), WHOLE(newest->version), WHOLE(newest->grid_version)));
    for (struct patch patch; database_row(database, rows) && row_patch(database, rows, &patch);) {
        struct type_match match = dictionary_label(newest, &patch);
        database_run(database,
                     "REPLACE INTO relabelled (call, learned_label, version, similarity, outlier) "
                     "VALUES (?, ?, ?, ?, ?)",
                     VALUES(WHOLE(row_whole(rows, 0)), WHOLE(match.label), WHOLE(newest->version),
                            REAL(rounded(match.similarity, SIMILARITY_DECIMALS)),
                            WHOLE(match.outlier)));
    }
}

static void stand_in_for_calls(struct database *database)
{
    char *views = database_text(
        database,
        "SELECT 'CREATE TEMP VIEW calls AS SELECT ' || group_concat(printf(iif("
        "    name IN (SELECT name FROM pragma_table_info('relabelled') WHERE NOT pk), "
        "    'coalesce(new.%s, old.%s) AS %s', 'old.%s'), name, name, name)) "
        "  || ' FROM main.calls AS old LEFT JOIN relabelled AS new USING (call);' || ("
        "    SELECT group_concat(replace(sql, 'CREATE VIEW', 'CREATE TEMP VIEW'), ';') "
        "    FROM main.sqlite_master WHERE name IN ('labelled_calls', 'intervals')) "
        "FROM pragma_table_info('calls', 'main')",
        NO_VALUES);
    if (views)
        database_script(database, views);
    free(views);
}

void study_use_newest_labels(struct database *database)
{
    database_script(database, "CREATE TEMP TABLE relabelled ("
                              "call INTEGER PRIMARY KEY, learned_label INTEGER, version INTEGER, "
                              "similarity REAL, outlier INTEGER)");
    size_t count;
    struct dictionary_identity *identities = stored_identities(database, &count);
    for (size_t i = 0; i < count; i++) {
        struct dictionary *newest = stored_dictionary(database, identities[i].id);
        if (newest)
            relabel(database, newest);
        dictionary_release(newest);
    }
    free(identities);
    if (database_has_row(database, "SELECT 1 FROM relabelled", NO_VALUES))
        stand_in_for_calls(database);
}
