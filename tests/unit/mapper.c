#include "daemon/map/mapper.h"

#include "tests/support/timed_store.h"

#include <stdio.h>

enum {
    N_CAGES = 40,
    STEP_SLICES = 20,
};

static struct timed_store timed;
static double step_s; /* how long a step seems to take */

static void take_map(__attribute__((unused)) void *user, struct message *event)
{
    timed.steady_s += step_s;
    message_release(event);
}

static void add_call(struct map_queue *queue, uint64_t id, size_t n_slices)
{
    struct slice slices[STEP_SLICES] = {0};
    for (size_t i = 0; i < n_slices; i++)
        slices[i].cells[id + i] = 50;
    mapper_add(queue, &(struct call_row){.id = id, .time_s = test_start_time_s}, slices, n_slices);
}

TEST(a_stop_saves_every_map_but_does_not_wait_for_all_their_last_steps)
{
    timed_store_open(&timed);
    struct config *config = config_create();
    config->map.step_slices = STEP_SLICES;
    struct mapper *mapper =
        mapper_create(&config->map, (struct mapper_options){.store = timed.store,
                                                            .sink = {.publish = take_map},
                                                            .clock = &timed.clock,
                                                            .threading = CALLERS_THREAD});
    struct database *database = store_read(timed.store, &(struct error){0});
    for (int i = 0; i < N_CAGES; i++) {
        char name[16];
        snprintf(name, sizeof name, "c%d", i);
        struct cage_config cage = cage_config_default(name);
        struct map_queue *queue = mapper_open_queue(mapper, &cage, NULL, database);
        add_call(queue, 1, STEP_SLICES);
        add_call(queue, 2, STEP_SLICES); /* too soon after the first to be saved */
        add_call(queue, 3, 1);           /* too little for a step */
    }
    database_close(database);
    double steps_before = timed_store_number(&timed, "SELECT max(step) FROM map_states");

    step_s = 1;
    mapper_destroy(mapper);
    assert_true(timed.steady_s > 0 && timed.steady_s <= 3);
    assert_near(timed_store_number(&timed, "SELECT count(*) FROM map_states"), N_CAGES, 0);
    assert_true(timed_store_number(&timed, "SELECT min(step) FROM map_states") > steps_before);
    config_destroy(config);
    timed_store_close(&timed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stop_saves_every_map_but_does_not_wait_for_all_their_last_steps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
