/* Something to be saved as a whole: SQL statements with copies of their values, and the event that
 * announces it. Made on any thread, and written on the store's. */
#pragma once
#include "daemon/store/database.h"
#include "proto/message.h"

/* Stands for the seq that the record's event gets. */
#define SEQ ((struct value){VALUE_SEQ})

struct statement;

struct record {
    struct message *event; /* may be NULL */
    struct statement *first, **end;
    size_t bytes;

    /* The store's own. */
    struct record *next;
    double queued_s;
};

/* Takes over the event. */
struct record *record_create(struct message *event);
void record_destroy(struct record *record);

/* `sql` must never be freed. */
void record_add(struct record *record, const char *sql, struct values values);

void record_write(const struct record *record, struct database *database, uint64_t seq);
