/* Something to be saved as a whole: SQL statements with copies of their values, and the event that
 * announces it. Made on any thread, and written on the store's, many to a commit.
 *
 * The transaction_add_* functions of this folder fill it in. */
#pragma once
#include "daemon/store/database.h"
#include "proto/saved_event.h"

/* Stands for the seq that the transaction's event gets. */
#define SEQ ((struct value){.type = VALUE_SEQ})

struct statement;

struct transaction {
    struct saved_event *event; /* may be NULL */
    struct statement *first, **end;
    size_t bytes; /* of memory */
    bool has_call;
    double call_time_s; /* of that */

    /* The store's own. */
    struct transaction *next;
    double queued_s;
};

struct transaction *transaction_create(void);
void transaction_destroy(struct transaction *transaction);

/* Takes over the event. A transaction has one at most. */
void transaction_set_event(struct transaction *transaction, struct saved_event *event);

/* `sql` must never be freed. */
void transaction_add(struct transaction *transaction, const char *sql, struct values values);

void transaction_write(const struct transaction *transaction, struct database *database,
                       uint64_t seq);

/* Its event, and its statements with their values. */
cJSON *transaction_json(const struct transaction *transaction);
