#include "daemon/store/progress.h"

#include "daemon/system/log.h"

#include <stdlib.h>

#define UNFINISHED_SQL "SELECT value FROM meta, store_kind WHERE key = 'unfinished' AND NOT is_live"

void transaction_note_files_done(struct transaction *transaction, size_t n_done, size_t n_files)
{
    transaction_add(transaction,
                    "REPLACE INTO meta (key, value) VALUES ('unfinished', ? || ' of ' || ?), "
                    "  ('imported_edits', (SELECT count(*) FROM edits))",
                    VALUES(WHOLE(n_done), WHOLE(n_files)));
}

void transaction_note_finished(struct transaction *transaction, size_t n_unread_files)
{
    transaction_add(transaction, "DELETE FROM meta WHERE key = 'unfinished'", NO_VALUES);
    transaction_add(transaction, "REPLACE INTO meta (key, value) VALUES ('unread_files', ?)",
                    VALUES(WHOLE(n_unread_files)));
}

bool stored_is_unfinished(struct database *database)
{
    return database_has_row(database, UNFINISHED_SQL, NO_VALUES);
}

bool stored_check_finished(struct database *database, const char *folder, struct error *error)
{
    char *done = database_text(database, UNFINISHED_SQL, NO_VALUES);
    bool is_finished =
        !done ||
        error_set(error,
                  "%.300s is unfinished: analyze has done only %.40s files. Unless it is still "
                  "running, run the same analyze command again to finish it",
                  folder, done);
    free(done);
    double n_unread =
        database_number(database, "SELECT value FROM meta WHERE key = 'unread_files'", NO_VALUES);
    if (n_unread > 0)
        log_warning("analyze could not read %.0f of the files of %s in full", n_unread, folder);
    return is_finished;
}

bool stored_has_users_work(struct database *database)
{
    return database_has_row(database,
                            "SELECT 1 FROM trials UNION ALL SELECT 1 FROM marks "
                            "UNION ALL SELECT 1 FROM edits WHERE undone UNION ALL SELECT 1 "
                            "WHERE (SELECT count(*) FROM edits) > "
                            "  (SELECT total(value) FROM meta WHERE key = 'imported_edits')",
                            NO_VALUES);
}
