#include "daemon/store/scratch.h"

#include "daemon/store/calls.h"
#include "daemon/store/open.h"

#include <pthread.h>

/* Copying an empty store is several times quicker than migrating a new one. */
static struct database *empty;
static pthread_mutex_t empty_lock = PTHREAD_MUTEX_INITIALIZER;

struct database *scratch_open(void)
{
    pthread_mutex_lock(&empty_lock);
    empty = empty ? empty : database_open_empty();
    struct database *database = database_copy_to_temporary(empty);
    pthread_mutex_unlock(&empty_lock);
    database_script(database, "PRAGMA journal_mode = OFF; DROP TRIGGER post_event;"
                              "CREATE INDEX calls_by_seq ON calls (seq)");
    return database;
}

void scratch_save(struct database *database, struct transaction *transaction)
{
    transaction_write(transaction, database, 0);
    transaction_destroy(transaction);
}

void scratch_add_call(struct database *database, struct call_row row, const struct patch *patch,
                      uint64_t seq)
{
    row.cage = cage_id_of("array", "");
    row.has_no_event = true;
    struct transaction *transaction = transaction_create();
    transaction_set_event(transaction, saved_event_of_call(&row));
    transaction_add(transaction, "INSERT INTO events (seq, type, json) VALUES (?, 'call', '{}')",
                    VALUES(SEQ));
    transaction_add_call(transaction, &row, patch);
    transaction_write(transaction, database, seq);
    transaction_destroy(transaction);
}
