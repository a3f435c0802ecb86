#include "daemon/app/demo.h"

#include "core/memory.h"
#include "daemon/app/demo_past.h"
#include "daemon/socket/socket.h"
#include "daemon/system/temporary_folder.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* These cages call as seldom as their past in demo_past.c has ended. */
#define HOME_CAGE(number, seed, calls_per_day)                                                     \
    "cage.home-" #number ".simulate=" #seed,                                                       \
        "cage.home-" #number ".calls_per_day=" #calls_per_day,                                     \
        "cage.home-" #number ".room=home-" #number, "cage.home-" #number ".dictionary=home"

struct config *demo_load_config(const struct config_sources *sources, struct error *error)
{
    static const char *const first[] = {
        "cage.simulated-1.simulate=1", "cage.simulated-2.simulate=1",
        "cage.simulated-2.channel=2",  "cage.simulated-3.simulate=1",
        "cage.simulated-3.channel=3",  "dictionary.relearn_calls=150",
        "daemon.lights=07:00-19:00",   HOME_CAGE(1, 11, 300),
        HOME_CAGE(2, 12, 300),         HOME_CAGE(3, 13, 1),
        HOME_CAGE(4, 14, 3000),        HOME_CAGE(5, 15, 300)};
    /* It has no output, so the demo makes no sound. */
    static const char *const trigger[] = {
        "trigger.high-calls.cage=simulated-1", "trigger.high-calls.min_hz=70000",
        "trigger.high-calls.at_ms=10", "trigger.high-calls.catch_share=0.2"};
    static const char last[] = "mqtt.broker=off"; /* no hub should learn from these */
    struct config_sources demo = *sources;
    demo.n_assignments = COUNT_OF(first) + COUNT_OF(trigger) + sources->n_assignments + 1;
    demo.assignments = memcpy(NEW_ARRAY(const char *, demo.n_assignments), first, sizeof first);
    memcpy(demo.assignments + COUNT_OF(first), trigger, sizeof trigger);
    memcpy(demo.assignments + COUNT_OF(first) + COUNT_OF(trigger), sources->assignments,
           sources->n_assignments * sizeof *first);
    demo.assignments[demo.n_assignments - 1] = last;
    struct config *config = config_load(&demo, CONFIG_IF_GIVEN, error);
    free(demo.assignments);
    /* Real cages would be recorded into state that is thrown away. */
    for (size_t i = config ? config->n_cages : 0; i--;)
        if (config->cages[i].source.kind != SOURCE_SIMULATOR)
            config->cages[i] = config->cages[--config->n_cages];
    /* The triggers of those cages go with them. */
    for (size_t i = config ? config->n_triggers : 0; i--;)
        if (!config_cage(config, config->triggers[i].cage))
            config->triggers[i] = config->triggers[--config->n_triggers];
    return config;
}

/* Where the user's commands look for it, unless a real daemon has that. */
static void choose_demo_socket(struct config *config)
{
    int live = socket_connect(config->socket, &(struct error){0});
    if (live < 0)
        return;
    close(live);
    snprintf(config->socket, sizeof config->socket, "%.900s/squeakd.sock", config->state_dir);
}

bool demo_run(struct config *config, struct daemon_plan plan, struct error *error)
{
    struct temporary_folder state;
    if (!temporary_folder_make(&state, error))
        return false;
    snprintf(config->state_dir, sizeof config->state_dir, "%s", state.path);
    choose_demo_socket(config);
    plan.config = config;
    bool is_well = demo_write_past(config, error) && daemon_run(&plan, error);
    temporary_folder_remove(&state);
    return is_well;
}
