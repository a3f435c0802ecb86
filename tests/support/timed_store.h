/* A real store in a temporary folder, on a clock that the test turns. It has no thread: what it is
 * given is saved and published at a flush, or once a whole commit is waiting. */
#pragma once
#include "daemon/events/message_queue.h"
#include "daemon/store/store.h"
#include "daemon/system/temporary_folder.h"
#include "tests/support/check.h"

static const double day_s = 86400;
static const double test_start_time_s = 1.8e9;

struct timed_store {
    struct clock clock; /* first, so that its functions can find the rest */
    double steady_s, wall_offset_s;
    struct temporary_folder folder;
    struct store *store;
    struct message_queue published;
};

static inline double read_steady_s(const struct clock *clock)
{
    return ((const struct timed_store *)clock)->steady_s;
}

static inline double read_wall_s(const struct clock *clock)
{
    return read_steady_s(clock) + ((const struct timed_store *)clock)->wall_offset_s;
}

static inline void keep_published(void *queue, struct message *message)
{
    message_queue_push(queue, message);
}

static inline void timed_store_open(struct timed_store *self)
{
    *self = (struct timed_store){.clock = {.steady_s = read_steady_s, .wall_s = read_wall_s},
                                 .wall_offset_s = test_start_time_s};
    struct error error;
    assert_true(temporary_folder_make(&self->folder, &error));
    struct store_options options = {.sink = {.publish = keep_published, .user = &self->published},
                                    .clock = &self->clock,
                                    .threading = CALLERS_THREAD,
                                    .follows_clock = true,
                                    .min_commit_transactions = MAX_COMMIT_TRANSACTIONS};
    self->store = store_open(self->folder.path, options, &error);
    assert_non_null(self->store);
}

/* The first value of the query, once everything is saved. */
static inline double timed_store_number(struct timed_store *self, const char *sql)
{
    struct error error;
    assert_true(store_flush(self->store, &error));
    struct database *database = database_open_to_read(self->folder.path, &error);
    assert_non_null(database);
    double number = database_number(database, sql, NO_VALUES);
    assert_true(database_finish(database, &error));
    return number;
}

static inline void timed_store_close(struct timed_store *self)
{
    assert_true(store_close(self->store, &(struct error){0}));
    message_queue_clear(&self->published);
    temporary_folder_remove(&self->folder);
}
