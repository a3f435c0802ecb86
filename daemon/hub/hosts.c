#include "daemon/hub/hosts.h"

#include "daemon/system/clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_SENDERS = 1024,
    MAX_RESIDENTS = 2048,
    MISSED_FOR_S = 86400, /* after a restart, a cage that was heard this lately is expected */
};

struct sender *senders_find(const struct senders *senders, const char *host, const char *store)
{
    struct sender *sender = senders->first;
    while (sender && (strcmp(sender->host, host) != 0 || strcmp(sender->store, store) != 0))
        sender = sender->next;
    return sender;
}

/* Two computers that were left with one name must not have their animals mixed. */
static void choose_prefix(const struct senders *senders, struct sender *sender, const char *host,
                          const char *store)
{
    bool is_taken = false;
    for (const struct sender *other = senders->first; other; other = other->next)
        is_taken |= strcmp(other->prefix, host) == 0;
    snprintf(sender->prefix, sizeof sender->prefix, is_taken ? "%.32s-%.8s" : "%.32s", host, store);
}

struct sender *senders_get(struct senders *senders, const char *host, const char *store,
                           struct error *error)
{
    struct sender *sender = senders_find(senders, host, store);
    if (sender)
        return sender;
    if (senders->n == MAX_SENDERS) {
        error_write(error, "a hub takes up to %d hosts", MAX_SENDERS);
        return NULL;
    }
    sender = NEW(struct sender);
    *sender = (struct sender){
        .next = senders->first, .asked_s = -INFINITY, .heard_s = -INFINITY, .free_mb = NAN};
    snprintf(sender->host, sizeof sender->host, "%s", host);
    snprintf(sender->store, sizeof sender->store, "%s", store);
    choose_prefix(senders, sender, host, store);
    pthread_mutex_lock(&senders->lock);
    senders->first = sender;
    senders->n++;
    pthread_mutex_unlock(&senders->lock);
    return sender;
}

struct resident *senders_resident(struct senders *senders, struct sender *sender, const char *cage,
                                  struct error *error)
{
    struct resident **link = &sender->residents;
    while (*link && strcmp(strchr((*link)->cage.name, '.') + 1, cage) != 0)
        link = &(*link)->next;
    if (*link)
        return *link;
    if (senders->n_residents == MAX_RESIDENTS) {
        error_write(error, "a hub takes up to %d cages", MAX_RESIDENTS);
        return NULL;
    }
    struct resident *resident = NEW(struct resident);
    snprintf(resident->cage.name, CAGE_BYTES, "%s.%.32s", sender->prefix, cage);
    memcpy(resident->report.name, resident->cage.name, CAGE_BYTES);
    cage_report_read(NULL, &resident->report);
    pthread_mutex_lock(&senders->lock);
    *link = resident;
    senders->n_residents++;
    pthread_mutex_unlock(&senders->lock);
    return resident;
}

static void load_resident(struct senders *senders, sqlite3_stmt *row)
{
    struct sender *sender = senders_find(senders, row_text(row, 0), row_text(row, 1));
    struct resident *resident =
        sender ? senders_resident(senders, sender, row_text(row, 2), &(struct error){0}) : NULL;
    if (!resident)
        return;
    struct remote_cage *cage = &resident->cage;
    cage->recording = row_whole(row, 3);
    cage->origin = row_whole(row, 4);
    for (enum preset preset = 0; preset < N_PRESETS; preset++)
        if (strcmp(preset_names[preset], row_text(row, 5)) == 0)
            resident->report.preset = cage->preset = preset;
    snprintf(cage->dictionary, sizeof cage->dictionary, "%s", row_text(row, 6));
    resident->is_shown = row_number(row, 7) > clock_wall_s(system_clock) - MISSED_FOR_S;
}

void senders_load(struct senders *senders, struct database *database)
{
    pthread_mutex_init(&senders->lock, NULL);
    sqlite3_stmt *rows =
        database_query(database, "SELECT host, store, prefix, position FROM senders", NO_VALUES);
    for (struct sender *sender; database_row(database, rows) &&
                                (sender = senders_get(senders, row_text(rows, 0), row_text(rows, 1),
                                                      &(struct error){0}));) {
        snprintf(sender->prefix, sizeof sender->prefix, "%s", row_text(rows, 2));
        sender->position = row_whole(rows, 3);
    }
    rows = database_query(
        database,
        "SELECT host, store, substr(cage, length(prefix) + 2), recording, origin, preset, settings "
        "->> '$.\"cage.dictionary\"', "
        "  (SELECT max(to_time) FROM listening WHERE recording = recordings.recording) "
        "FROM recordings JOIN senders ON prefix = substr(cage, 1, instr(cage, '.') - 1) "
        "WHERE recording IN (SELECT max(recording) FROM recordings GROUP BY cage) ORDER BY cage",
        NO_VALUES);
    while (database_row(database, rows))
        load_resident(senders, rows);
}

void senders_free(struct senders *senders)
{
    for (struct sender *sender = senders->first, *next; sender; sender = next) {
        next = sender->next;
        for (struct resident *resident = sender->residents, *neighbour; resident;
             resident = neighbour) {
            neighbour = resident->next;
            free(resident);
        }
        free(sender);
    }
    pthread_mutex_destroy(&senders->lock);
}

void transaction_add_position(struct transaction *transaction, const struct sender *sender)
{
    transaction_add(transaction, "REPLACE INTO senders VALUES (?, ?, ?, ?)",
                    VALUES(TEXT(sender->host), TEXT(sender->store), TEXT(sender->prefix),
                           WHOLE(sender->position)));
}
