#include "daemon/system/worker.h"

#include "daemon/system/clock.h"
#include "daemon/system/handoff.h"
#include "tests/support/check.h"

#include <pthread.h>
#include <semaphore.h>

enum {
    N_WRITERS = 4,
    N_ITEMS = 50000,
};

static struct handoff handoff;
static struct worker *reader;
static char items[N_WRITERS][N_ITEMS];
static size_t n_read[N_WRITERS], n_out_of_order;
static sem_t all_read;

static void *push_items(void *own_items)
{
    for (size_t i = 0; i < N_ITEMS; i++) {
        handoff_push(&handoff, (char *)own_items + i);
        worker_wake(reader);
    }
    return NULL;
}

static double pop_items(__attribute__((unused)) void *user)
{
    for (char *item; (item = handoff_pop(&handoff));) {
        size_t writer = (size_t)(item - (char *)items) / N_ITEMS;
        n_out_of_order += item != &items[writer][n_read[writer]++];
        if (n_read[writer] == N_ITEMS)
            sem_post(&all_read);
    }
    return INFINITY;
}

/* The reader rests until it is woken, so a lost wake-up would leave the last items unread. */
TEST(items_from_many_threads_all_arrive_in_the_order_of_each)
{
    sem_init(&all_read, 0, 0);
    reader =
        worker_start((struct worker_job){.name = "reader", .max_round_s = 60, .round = pop_items});
    pthread_t writers[N_WRITERS];
    for (size_t i = 0; i < N_WRITERS; i++)
        pthread_create(&writers[i], NULL, push_items, items[i]);
    struct timespec deadline = timespec_of(clock_wall_s(system_clock) + 60);
    for (size_t i = 0; i < N_WRITERS; i++) {
        pthread_join(writers[i], NULL);
        assert_int_equal(sem_timedwait(&all_read, &deadline), 0);
    }
    worker_stop(reader);
    assert_int_equal(n_out_of_order, 0);
}

static sem_t has_begun, may_end;

static double hang(void *allowed_s)
{
    worker_allow_wait(*(double *)allowed_s);
    sem_post(&has_begun);
    sem_wait(&may_end);
    return INFINITY;
}

TEST(a_round_that_outlasts_its_limit_and_its_allowed_wait_is_hung)
{
    sem_init(&has_begun, 0, 0);
    sem_init(&may_end, 0, 0);
    double allowed_s = 1000;
    struct worker *worker = worker_start(
        (struct worker_job){.name = "slow", .max_round_s = 500, .round = hang, .user = &allowed_s});
    sem_wait(&has_begun);
    double now_s = clock_steady_s(system_clock);
    assert_null(workers_find_hung(now_s + 1400));
    assert_string_equal(workers_find_hung(now_s + 1600), "slow");
    worker_ask_to_stop(worker);
    sem_post(&may_end);
    worker_stop(worker);
    assert_null(workers_find_hung(INFINITY));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(items_from_many_threads_all_arrive_in_the_order_of_each),
        cmocka_unit_test(a_round_that_outlasts_its_limit_and_its_allowed_wait_is_hung),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
