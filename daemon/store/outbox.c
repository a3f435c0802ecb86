#include "daemon/store/outbox.h"

#include "daemon/store/decision_rows.h"
#include "daemon/store/patches.h"

#include "daemon/store/recordings.h"
#include "daemon/store/trials.h"
#include "proto/relay.h"

#include <stdlib.h>

enum {
    MAX_POSITIONS_PER_S = 100000,
};

/* An entry of the outbox, which points to a row of another table. */
struct outbox_entry {
    struct database *database;
    int64_t id;
    double from_s; /* with the id, the key of a row of listening or sensitivity */
    /* With those two, these are the key of a decision. */
    const char *trigger;
    uint64_t call;
};

/* Each reader fills in the item's cage, and returns its JSON; or NULL if the row is gone. */
typedef char *row_reader_fn(struct outbox_entry entry, struct outbox_item *item);

static sqlite3_stmt *find_row(struct outbox_entry entry, const char *sql)
{
    sqlite3_stmt *row = database_query(entry.database, sql, VALUES(WHOLE(entry.id)));
    return database_row(entry.database, row) ? row : NULL;
}

static char *read_event(struct outbox_entry entry, struct outbox_item *item)
{
    sqlite3_stmt *row =
        find_row(entry, "SELECT cage, type, json, cells, texture FROM events "
                        "LEFT JOIN patches ON type = 'call' AND call = json ->> 'call' "
                        "WHERE seq = ?");
    if (!row)
        return NULL;
    item->cage = row_text(row, 0);
    item->type = row_text(row, 1);
    item->packed_patch = sqlite3_column_blob(row, 3);
    item->packed_bytes = (size_t)sqlite3_column_bytes(row, 3);
    item->texture = row_texture(row, 4);
    return memory_text(row_text(row, 2));
}

static char *read_recording(struct outbox_entry entry, struct outbox_item *item)
{
    sqlite3_stmt *row = find_row(
        entry,
        "SELECT cage, source, channel, rate_hz, preset, start_time, squeakd, settings, start_from "
        "FROM recordings WHERE recording = ?");
    if (!row)
        return NULL;
    item->cage = row_text(row, 0);
    return relay_write_recording(&(struct recording){.id = (uint64_t)entry.id,
                                                     .cage = item->cage,
                                                     .source = row_text(row, 1),
                                                     .channel = sqlite3_column_int(row, 2),
                                                     .rate_hz = (uint32_t)row_whole(row, 3),
                                                     .preset = row_preset(entry.database, row, 4),
                                                     .start_time_s = row_number(row, 5),
                                                     .squeakd = row_text(row, 6),
                                                     .settings = row_text(row, 7),
                                                     .start_from = row_text_or_null(row, 8)});
}

static char *read_listening(struct outbox_entry entry, struct outbox_item *item)
{
    sqlite3_stmt *row = database_query(entry.database,
                                       "SELECT cage, to_s, from_time, to_time, shift_s "
                                       "FROM listening JOIN recordings USING (recording) "
                                       "WHERE recording = ? AND from_s = ?",
                                       VALUES(WHOLE(entry.id), REAL(entry.from_s)));
    if (!database_row(entry.database, row))
        return NULL;
    item->cage = row_text(row, 0);
    return relay_write_listening(item->cage, &(struct listening){.recording = (uint64_t)entry.id,
                                                                 .from_s = entry.from_s,
                                                                 .to_s = row_number(row, 1),
                                                                 .from_time_s = row_number(row, 2),
                                                                 .to_time_s = row_number(row, 3),
                                                                 .shift_s = row_number(row, 4)});
}

static char *read_sensitivity(struct outbox_entry entry, struct outbox_item *item)
{
    sqlite3_stmt *row = database_query(entry.database,
                                       "SELECT cage, to_s, faintest_dbfs "
                                       "FROM sensitivity JOIN recordings USING (recording) "
                                       "WHERE recording = ? AND from_s = ?",
                                       VALUES(WHOLE(entry.id), REAL(entry.from_s)));
    if (!database_row(entry.database, row))
        return NULL;
    item->cage = row_text(row, 0);
    return relay_write_sensitivity(item->cage,
                                   &(struct sensitivity){(uint64_t)entry.id, entry.from_s,
                                                         row_number(row, 1), row_number(row, 2)});
}

static char *read_trial(struct outbox_entry entry, struct outbox_item *item)
{
    sqlite3_stmt *row = find_row(entry, "SELECT " TRIAL_COLUMNS_SQL " FROM trials WHERE trial = ?");
    if (!row)
        return NULL;
    struct trial trial = row_trial(row);
    item->cage = trial.cage;
    return relay_write_trial(&trial);
}

static char *read_removed_trial(struct outbox_entry entry, struct outbox_item *item)
{
    sqlite3_stmt *row =
        find_row(entry, "SELECT cage, from_time FROM removed_trials WHERE removal = ?");
    if (!row)
        return NULL;
    item->cage = row_text(row, 0);
    return relay_write_removed_trial(
        &(struct trial){.cage = item->cage, .from_time_s = row_number(row, 1)});
}

static char *write_mark(sqlite3_stmt *row, struct outbox_item *item, bool is_removed)
{
    if (!row)
        return NULL;
    struct mark mark = row_mark(row);
    item->cage = mark.cage;
    return relay_write_mark(&mark, is_removed);
}

static char *read_mark(struct outbox_entry entry, struct outbox_item *item)
{
    return write_mark(find_row(entry, "SELECT " MARK_COLUMNS_SQL " FROM marks WHERE mark = ?"),
                      item, false);
}

static char *read_removed_mark(struct outbox_entry entry, struct outbox_item *item)
{
    return write_mark(
        find_row(entry, "SELECT " MARK_COLUMNS_SQL " FROM removed_marks WHERE mark = ?"), item,
        true);
}

/* Each has its rule with it, so that a hub never has the one without the other. */
static char *write_decision(struct outbox_entry entry, struct outbox_item *item, bool is_retraction)
{
    sqlite3_stmt *row = database_query(
        entry.database,
        "SELECT " DECISION_COLUMNS_SQL ", (SELECT settings FROM rules WHERE rule = decisions.rule) "
        "FROM decisions WHERE recording = ? AND fired_s = ? AND trigger = ? AND call = ?",
        VALUES(WHOLE(entry.id), REAL(entry.from_s), TEXT(entry.trigger), WHOLE(entry.call)));
    if (!database_row(entry.database, row))
        return NULL;
    item->cage = row_text(row, 0);
    struct decision decision = row_decision(entry.database, row);
    return relay_write_decision(&decision, row_text_or_null(row, N_DECISION_COLUMNS_SQL),
                                is_retraction);
}

static char *read_decision(struct outbox_entry entry, struct outbox_item *item)
{
    return write_decision(entry, item, false);
}

static char *read_retracted_decision(struct outbox_entry entry, struct outbox_item *item)
{
    return write_decision(entry, item, true);
}

void stored_outbox(struct database *database, uint64_t after, uint64_t last, outbox_item_fn *visit,
                   void *user)
{
    static const char *const kinds[] = {
        "event",        "recording",   "listening",     "trial",    "mark",
        "removed_mark", "sensitivity", "removed_trial", "decision", "retracted_decision"};
    static row_reader_fn *const readers[COUNT_OF(kinds)] = {
        read_event,    read_recording,         read_listening,   read_trial,
        read_mark,     read_removed_mark,      read_sensitivity, read_removed_trial,
        read_decision, read_retracted_decision};
    sqlite3_stmt *rows =
        database_query(database,
                       "SELECT position, kind, id, from_s, trigger, call FROM outbox "
                       "WHERE position > ? AND position <= ? ORDER BY position",
                       VALUES(WHOLE(after), WHOLE(last)));
    for (bool wants_more = true; wants_more && database_row(database, rows);) {
        int kind = row_choice(database, rows, 1, kinds, COUNT_OF(kinds));
        struct outbox_entry entry = {.database = database,
                                     .id = sqlite3_column_int64(rows, 2),
                                     .from_s = row_number(rows, 3),
                                     .trigger = row_text(rows, 4),
                                     .call = row_whole(rows, 5)};
        struct outbox_item item = {.position = row_whole(rows, 0), .type = kinds[kind]};
        char *json = readers[kind](entry, &item);
        item.json = json;
        wants_more = !json || visit(user, &item);
        free(json);
    }
}

uint64_t stored_outbox_position(struct database *database, uint64_t after, uint64_t count)
{
    return database_whole(
        database,
        "SELECT position FROM outbox WHERE position > ? ORDER BY position LIMIT 1 OFFSET ? - 1",
        VALUES(WHOLE(after), WHOLE(count)));
}

size_t stored_outbox_count(struct database *database, uint64_t after)
{
    return database_whole(
        database, "SELECT count(*) FROM (SELECT 1 FROM outbox WHERE position > ? LIMIT 100000)",
        VALUES(WHOLE(after)));
}

uint64_t stored_delivered_position(struct database *database)
{
    return database_whole(database, "SELECT value FROM meta WHERE key = 'delivered'", NO_VALUES);
}

void transaction_add_delivered_position(struct transaction *transaction, uint64_t position)
{
    transaction_add(transaction, "REPLACE INTO meta (key, value) VALUES ('delivered', ?)",
                    VALUES(WHOLE(position)));
}

void transaction_advance_outbox(struct transaction *transaction, double time_s)
{
    transaction_add(transaction,
                    "UPDATE sqlite_sequence SET seq = max(seq, ?) WHERE name = 'outbox'",
                    VALUES(WHOLE(time_s * MAX_POSITIONS_PER_S)));
}
