#include "daemon/store/hosts.h"

#include "daemon/store/recordings.h"

void transaction_add_host(struct transaction *transaction, const struct host_row *host)
{
    transaction_add(
        transaction, "REPLACE INTO senders (host, store, prefix, position) VALUES (?, ?, ?, ?)",
        VALUES(TEXT(host->host), TEXT(host->store), TEXT(host->prefix), WHOLE(host->position)));
}

void transaction_add_remote_cage(struct transaction *transaction,
                                 const struct remote_cage_row *cage)
{
    transaction_add(
        transaction, "REPLACE INTO remote_cages (cage, host, store, name) VALUES (?, ?, ?, ?)",
        VALUES(TEXT(cage->cage), TEXT(cage->host), TEXT(cage->store), TEXT(cage->name_on_host)));
}

void transaction_add_call_number(struct transaction *transaction, const char *cage,
                                 const struct call_number *number)
{
    transaction_add(transaction,
                    "REPLACE INTO call_numbers (cage, slot, recording, origin, call, has_come) "
                    "VALUES (?, ?, ?, ?, ?, ?)",
                    VALUES(TEXT(cage), WHOLE(number->slot), WHOLE(number->recording),
                           WHOLE(number->call_on_host), WHOLE(number->call),
                           WHOLE(number->has_come)));
}

void stored_hosts(struct database *database, void (*visit)(void *user, const struct host_row *host),
                  void *user)
{
    sqlite3_stmt *rows =
        database_query(database, "SELECT host, store, prefix, position FROM senders", NO_VALUES);
    while (database_row(database, rows))
        visit(user, &(struct host_row){.host = row_text(rows, 0),
                                       .store = row_text(rows, 1),
                                       .prefix = row_text(rows, 2),
                                       .position = row_whole(rows, 3)});
}

void stored_remote_cages(struct database *database,
                         void (*visit)(void *user, const struct remote_cage_row *cage), void *user)
{
    sqlite3_stmt *rows =
        database_query(database,
                       "SELECT cage, host, store, name, recording, origin, preset, "
                       "  settings ->> '$.\"cage.dictionary\"', "
                       "  (SELECT max(to_time) FROM listening WHERE recording = latest.recording) "
                       "FROM remote_cages LEFT JOIN ("
                       "  SELECT * FROM recordings "
                       "  WHERE recording IN (SELECT max(recording) FROM recordings GROUP BY cage)"
                       ") AS latest USING (cage) ORDER BY cage",
                       NO_VALUES);
    while (database_row(database, rows))
        visit(user, &(struct remote_cage_row){
                        .cage = row_text(rows, 0),
                        .host = row_text(rows, 1),
                        .store = row_text(rows, 2),
                        .name_on_host = row_text(rows, 3),
                        .recording = row_whole(rows, 4),
                        .recording_on_host = row_whole(rows, 5),
                        .preset = row_whole(rows, 4) ? row_preset(database, rows, 6) : PRESET_MOUSE,
                        .dictionary_name = row_text(rows, 7),
                        .listened_until_s = row_number(rows, 8)});
}

void stored_call_numbers(struct database *database, const char *cage, struct call_number *ring,
                         size_t n_slots)
{
    sqlite3_stmt *rows = database_query(
        database, "SELECT slot, recording, origin, call, has_come FROM call_numbers WHERE cage = ?",
        VALUES(TEXT(cage)));
    while (database_row(database, rows)) {
        struct call_number number = {.slot = row_whole(rows, 0),
                                     .recording = row_whole(rows, 1),
                                     .call_on_host = row_whole(rows, 2),
                                     .call = row_whole(rows, 3),
                                     .has_come = row_whole(rows, 4)};
        if (number.slot < n_slots)
            ring[number.slot] = number;
    }
}
