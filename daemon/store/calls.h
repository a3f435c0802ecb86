/* Recordings, listening time, gaps and calls in the store. */
#pragma once
#include "daemon/store/transaction.h"
#include "proto/events.h"
#include "proto/request.h"

struct recording {
    uint64_t id;
    const struct cage_config *cage;
    const char *source;
    uint32_t rate_hz;
    const char *dictionary; /* may be NULL */
    double start_time_s;
    const char *settings, *metadata; /* JSON; the second may be NULL */
    const char *squeakd;             /* the version that made it */
    uint64_t origin;                 /* its id on another host, or 0 */
};

/* A stretch of a recording, so far. */
struct listening {
    uint64_t recording;
    double from_s, to_s, from_time_s, to_time_s;
};

struct transaction *transaction_of_recording(const struct recording *recording);
struct transaction *transaction_of_gap(const struct gap *gap);
struct transaction *transaction_of_call(const struct heard_call *heard);
void transaction_add_listening(struct transaction *transaction, const struct listening *listening);
void transaction_add_relabelling(struct transaction *transaction, uint64_t call,
                                 struct verdict verdict, int version);

/* The time up to which the cage's listening and gaps are known; NaN for a new cage. */
double stored_cage_until_s(struct database *database, const char *cage);

/* What to select, from calls joined with patches, for row_patch. */
#define PATCH_COLUMNS_SQL "call, duration_ms, grid, cells"
/* Reads a row that starts with those. A failure sticks to the database. */
bool row_patch(struct database *database, sqlite3_stmt *row, struct patch *patch);

/* Returns the id of the call's dictionary, which the caller frees; or NULL if there is no such call
 * or it has none. */
char *stored_call_patch(struct database *database, uint64_t call, struct patch *patch);

/* A call's event with its label as it now stands, from labelled_calls joined with events. */
#define CURRENT_EVENT_SQL                                                                          \
    "json_set(json, '$.announced_label', announced_label, '$.label', label, "                      \
    "    '$.dictionary', iif(label, dictionary, NULL), '$.version', version, "                     \
    "    '$.similarity', similarity, '$.outlier', json(iif(outlier, 'true', 'false')), "           \
    "    '$.rejected', json(iif(rejected, 'true', 'false')), '$.name', name, "                     \
    "    '$.spread_name', spread_name)"

/* Adds "calls", a page of call events with their labels as they now stand, and "next". */
void stored_calls_page(struct database *database, const struct call_query *query,
                       const char *dictionary, cJSON *reply);

/* The events of the subscription among the next `max` after *seq, which moves past them. Writes
 * that many messages at most, and returns how many. */
size_t stored_events(struct database *database, const struct subscription *subscription,
                     uint64_t *seq, struct message **messages, size_t max);
