#include "daemon/store/events.h"

void events_insert(struct database *database, const struct message *event)
{
    database_run(database, "INSERT INTO events (seq, type, cage, json) VALUES (?, ?, ?, ?)",
                 VALUES(WHOLE(event->seq), TEXT(topic_names[event->topic]), TEXT(event->cage.name),
                        TEXT(event->text)));
}

uint64_t stored_last_seq(struct database *database)
{
    return database_whole(database, "SELECT max(seq) FROM events", NO_VALUES);
}

size_t stored_events(struct database *database, const struct subscription *subscription,
                     uint64_t *seq, struct message **messages, size_t max_events)
{
    sqlite3_stmt *rows = database_query(database,
                                        "SELECT seq, type, cage, host, json "
                                        "FROM events LEFT JOIN remote_cages USING (cage) "
                                        "WHERE seq > ? ORDER BY seq LIMIT ?",
                                        VALUES(WHOLE(*seq), WHOLE(max_events)));
    size_t count = 0;
    while (database_row(database, rows)) {
        *seq = row_whole(rows, 0);
        enum topic topic = topic_named(row_text(rows, 1));
        struct cage_id cage = cage_id_of(row_text(rows, 2), row_text(rows, 3));
        if (subscription_covers(subscription, topic, cage.name))
            messages[count++] = message_of_text(topic, &cage, *seq, row_text(rows, 4));
    }
    return count;
}

size_t stored_event_count(struct database *database, uint64_t after_seq, enum topic topic)
{
    return database_whole(database, "SELECT count(*) FROM events WHERE seq > ? AND type = ?",
                          VALUES(WHOLE(after_seq), TEXT(topic_names[topic])));
}
