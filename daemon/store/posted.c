#include "daemon/store/posted.h"

bool stored_posted_seq(struct database *database, uint64_t *seq)
{
    double value =
        database_number(database, "SELECT value FROM meta WHERE key = 'posted_seq'", NO_VALUES);
    if (value >= 0)
        *seq = (uint64_t)value;
    return value >= 0;
}

void transaction_add_posted_seq(struct transaction *transaction, uint64_t seq)
{
    transaction_add(transaction, "REPLACE INTO meta (key, value) VALUES ('posted_seq', ?)",
                    VALUES(WHOLE(seq)));
}

char *stored_posted_faults(struct database *database)
{
    return database_text(database, "SELECT value FROM meta WHERE key = 'posted_faults'", NO_VALUES);
}

void transaction_add_posted_faults(struct transaction *transaction, const char *json)
{
    transaction_add(transaction, "REPLACE INTO meta (key, value) VALUES ('posted_faults', ?)",
                    VALUES(TEXT(json)));
}

void transaction_forget_posted(struct transaction *transaction)
{
    transaction_add(transaction, "DELETE FROM meta WHERE key IN ('posted_seq', 'posted_faults')",
                    NO_VALUES);
}

size_t stored_notices_to_post(struct database *database, uint64_t after_seq, uint64_t last_seq,
                              struct message **notices, size_t max_notices)
{
    sqlite3_stmt *rows =
        database_query(database,
                       "SELECT seq, cage, json FROM events "
                       "WHERE seq > ? AND seq <= ? AND type = 'notice' ORDER BY seq LIMIT ?",
                       VALUES(WHOLE(after_seq), WHOLE(last_seq), WHOLE(max_notices)));
    size_t count = 0;
    while (database_row(database, rows)) {
        struct cage_id cage = cage_id_of(row_text(rows, 1), "");
        notices[count++] =
            message_of_text(TOPIC_NOTICE, &cage, row_whole(rows, 0), row_text(rows, 2));
    }
    return count;
}
