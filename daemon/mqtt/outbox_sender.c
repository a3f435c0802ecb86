#include "daemon/mqtt/outbox_sender.h"

#include "daemon/store/open.h"
#include "daemon/system/clock.h"
#include "daemon/system/log.h"

#include <inttypes.h>
#include <stdlib.h>

static const double allowance_lasts_s = 4;

bool cursor_open(struct cursor *cursor, struct store *store, const char *host, struct error *error)
{
    *cursor = (struct cursor){.store = store,
                              .database = database_open_to_read(store_folder(store), error),
                              .host = host};
    if (!cursor->database)
        return false;
    cursor->delivered = cursor->saved = (uint64_t)fmax(
        0, database_number(cursor->database, "SELECT value FROM meta WHERE key = 'delivered'",
                           NO_VALUES));
    return !database_check(cursor->database, error);
}

void cursor_close(struct cursor *cursor)
{
    cursor_save(cursor);
    database_close(cursor->database);
}

void cursor_restart(struct cursor *cursor)
{
    cursor->sent = cursor->delivered;
    cursor->n_under_way = 0;
    cursor->may_have_more = true;
}

void cursor_rewind(struct cursor *cursor, uint64_t position)
{
    cursor->sent = position < cursor->sent ? position : cursor->sent;
    cursor->may_have_more = true;
}

void cursor_allow(struct cursor *cursor, uint64_t after, uint64_t n_messages)
{
    cursor->allowance =
        (struct allowance){.after = after,
                           .n_messages = n_messages,
                           .until_s = clock_steady_s(system_clock) + allowance_lasts_s};
    cursor->may_have_more = true;
}

static double last_allowed(struct cursor *cursor)
{
    struct allowance allowance = cursor->allowance;
    double last =
        clock_steady_s(system_clock) > allowance.until_s
            ? NAN
            : database_number(cursor->database,
                              "SELECT position FROM outbox WHERE position > ? ORDER BY position "
                              "LIMIT 1 OFFSET ? - 1",
                              VALUES(WHOLE(allowance.after), WHOLE(allowance.n_messages)));
    return isnan(last) ? JSON_MAX_WHOLE : last;
}

static void end_reading(struct cursor *cursor)
{
    struct error error;
    if (database_check(cursor->database, &error))
        log_warning("cannot read what the broker is to get: %s", error.message);
}

/* Each names the one before it, by which a hub knows that none is missing. */
static int publish_row(const struct cursor *cursor, struct broker *broker, sqlite3_stmt *row)
{
    char *text = memory_format(
        "%.*s,\"host\":\"%s\",\"store\":\"%s\",\"position\":%s,\"after\":%" PRIu64 "}",
        sqlite3_column_bytes(row, 1) - 1, row_text(row, 1), cursor->host, store_id(cursor->store),
        row_text(row, 0), cursor->sent);
    utf8_repair(text); /* a source's path need not be UTF-8 */
    int id = broker_publish(broker, row_text(row, 2), row_text(row, 3), text, DELIVER_SURELY);
    free(text);
    return id;
}

void cursor_send(struct cursor *cursor, struct broker *broker)
{
    if (!cursor->may_have_more || cursor->n_under_way > MAX_UNDER_WAY / 2)
        return;
    sqlite3_stmt *rows =
        database_query(cursor->database,
                       "WITH page AS MATERIALIZED (SELECT * FROM outgoing WHERE position > ? AND "
                       "position <= ? AND json NOT NULL ORDER BY position LIMIT ?) "
                       "SELECT position, json, json ->> 'cage', json ->> 'type' FROM page",
                       VALUES(WHOLE(cursor->sent), WHOLE(last_allowed(cursor)),
                              WHOLE(MAX_UNDER_WAY - cursor->n_under_way)));
    for (int id;
         database_row(cursor->database, rows) && (id = publish_row(cursor, broker, rows));) {
        size_t last = (cursor->first + cursor->n_under_way++) % MAX_UNDER_WAY;
        cursor->under_way[last].id = id;
        cursor->under_way[last].position = cursor->sent = row_whole(rows, 0);
    }
    cursor->may_have_more = cursor->n_under_way == MAX_UNDER_WAY;
    end_reading(cursor);
}

/* MQTT has them acknowledged in order. */
void cursor_note_delivery(struct cursor *cursor, int id)
{
    if (!cursor->n_under_way || cursor->under_way[cursor->first].id != id)
        return;
    uint64_t position = cursor->under_way[cursor->first].position;
    cursor->delivered = position > cursor->delivered ? position : cursor->delivered;
    cursor->first = (cursor->first + 1) % MAX_UNDER_WAY;
    cursor->n_under_way--;
}

void cursor_save(struct cursor *cursor)
{
    if (cursor->saved == cursor->delivered)
        return;
    struct transaction *transaction = transaction_create(NULL);
    transaction_add(transaction, "REPLACE INTO meta VALUES ('delivered', ?)",
                    VALUES(WHOLE(cursor->delivered)));
    if (store_offer(cursor->store, transaction))
        cursor->saved = cursor->delivered;
}

size_t cursor_count_unsent(struct cursor *cursor)
{
    double count = database_number(
        cursor->database,
        "SELECT count(*) FROM (SELECT 1 FROM outbox WHERE position > ? LIMIT 100000)",
        VALUES(WHOLE(cursor->delivered)));
    end_reading(cursor);
    return (size_t)fmax(0, count);
}
