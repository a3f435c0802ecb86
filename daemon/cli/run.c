/* The commands that start the daemon, or try its configuration. */
#include "config/parse.h"
#include "daemon/app/daemon.h"
#include "daemon/capture/capture_thread.h"
#include "daemon/cli/load.h"
#include "daemon/cli/readable.h"
#include "daemon/mqtt/broker.h"
#include "daemon/socket/socket.h"
#include "daemon/system/files.h"
#include "daemon/system/log.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct config *load_for_daemon(void *invocation, struct error *error)
{
    struct config *config = load_config(invocation, CONFIG_OR_DEFAULT, error);
    bool valid =
        config && socket_check_path(config->socket, error) && broker_check(&config->mqtt, error) &&
        (config->n_cages || config_is_hub(config) ||
         error_set(error, "no cage is configured; \"squeakd devices\" prints a section for "
                          "each microphone, and \"squeakd demo\" needs none"));
    for (size_t i = 0; valid && i < config->n_cages; i++)
        valid = dictionary_registry_check_import(&config->cages[i], error);
    if (valid)
        return config;
    config_destroy(config);
    return NULL;
}

static bool check_cage(const struct config *config, const struct cage_config *cage,
                       uint32_t *rate_hz, struct source_failure *failure)
{
    struct source_request request = source_request_for(config, cage);
    if (!source_check(&request, rate_hz, failure))
        return false;
    failure->health = HEALTH_REFUSED;
    return detector_fits_rate(&cage->detector, *rate_hz, &failure->error) ||
           error_prefix(&failure->error, "preset %s", preset_names[cage->preset]);
}

/* A source that is absent may come, and one bad cage must not stop the others. */
static bool can_any_cage_work(const struct config *config, struct error *error)
{
    for (size_t i = config->n_cages; i--;) {
        uint32_t rate_hz;
        struct source_failure failure;
        if (check_cage(config, &config->cages[i], &rate_hz, &failure) ||
            failure.health != HEALTH_REFUSED)
            return true;
        error_write(error, "[cage %s]: %.700s", config->cages[i].name, failure.error.message);
    }
    return config_is_hub(config);
}

static enum exit_status run(const struct invocation *invocation)
{
    struct error error;
    struct daemon_plan plan = {.reload = load_for_daemon, .user = (void *)invocation};
    struct config *config = load_for_daemon(plan.user, &error);
    plan.config = config;
    enum exit_status status = !config || !can_any_cage_work(config, &error) ? misconfigured(&error)
                              : daemon_run(&plan, &error)                   ? EXIT_OK
                                                                            : failed(&error);
    config_destroy(config);
    return status;
}

const struct command run_command = {
    .name = "run",
    .arguments = "",
    .summary = "Listen to the configured cages, in the foreground",
    .details =
        "Without --config it reads ~/.config/squeakd/squeakd.ini, or else /etc/squeakd/squeakd.ini.\n"
        "SIGHUP reloads the cages, and SIGTERM stops it.",
    .run = run};

static enum exit_status check(const struct invocation *invocation)
{
    struct error error;
    struct config *config = load_for_daemon((void *)invocation, &error);
    if (!config)
        return misconfigured(&error);
    enum exit_status status = EXIT_OK;
    for (size_t i = 0; i < config->n_cages; i++) {
        const struct cage_config *cage = &config->cages[i];
        uint32_t rate_hz;
        struct source_failure failure;
        char *source = source_describe(&cage->source);
        if (check_cage(config, cage, &rate_hz, &failure)) {
            printf("cage %s: %s, channel %d, %u Hz, %s (%g to %g kHz)\n", cage->name, source,
                   cage->channel, rate_hz, preset_names[cage->preset], cage->detector.low_hz / 1e3,
                   detector_high_hz(&cage->detector, rate_hz) / 1e3);
        } else if (failure.health == HEALTH_REFUSED) {
            log_error("[cage %s]: %s", cage->name, failure.error.message);
            status = EXIT_WRONG_CALL;
        } else {
            log_warning("[cage %s]: %s; the daemon would wait for it", cage->name,
                        failure.error.message);
        }
        free(source);
    }
    if (config->mqtt.broker[0])
        printf("broker %s, port %d, as %s %s\n", config->mqtt.broker, config->mqtt.port,
               config_is_hub(config) ? "the hub" : "host", config->host);
    if (status == EXIT_OK)
        printf("socket %s\nstate in %s\nThe configuration is valid.\n", config->socket,
               config->state_dir);
    config_destroy(config);
    return status;
}

const struct command check_command = {
    .name = "check",
    .arguments = "",
    .summary = "Test a configuration and its sources",
    .details = "A microphone that is absent or in use is only a warning.",
    .run = check};

static void show_event(struct listener *listener, struct message *message)
{
    (void)listener;
    if (message->topic != TOPIC_CALL && message->topic != TOPIC_DICTIONARY)
        return;
    print_readable(message->text);
    fflush(stdout);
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

static struct config *load_for_demo(const struct invocation *invocation, struct error *error)
{
    static const char *const first[] = {
        "cage.simulated-1.simulate=1", "cage.simulated-2.simulate=2", "cage.simulated-3.simulate=3",
        "dictionary.relearn_calls=150"};
    struct invocation demo = *invocation;
    demo.n_assignments = COUNT_OF(first) + invocation->n_assignments + 1;
    demo.assignments = memcpy(NEW_ARRAY(const char *, demo.n_assignments), first, sizeof first);
    memcpy(demo.assignments + COUNT_OF(first), invocation->assignments,
           invocation->n_assignments * sizeof *first);
    demo.assignments[demo.n_assignments - 1] =
        "mqtt.broker=off"; /* no hub should learn from these */
    struct config *config = load_config(&demo, CONFIG_IF_GIVEN, error);
    free(demo.assignments);
    /* Real cages would be recorded into state that is thrown away. */
    for (size_t i = config ? config->n_cages : 0; i--;)
        if (config->cages[i].source.kind != SOURCE_SIMULATOR)
            config->cages[i] = config->cages[--config->n_cages];
    return config;
}

static enum exit_status demo(const struct invocation *invocation)
{
    struct error error;
    struct config *config = load_for_demo(invocation, &error);
    if (!config)
        return misconfigured(&error);
    bool is_well = folder_make_temporary(config->state_dir, sizeof config->state_dir, &error);
    if (is_well) {
        choose_demo_socket(config);
        log_info("These cages are simulated, and nothing is kept. Labels begin after %d calls. "
                 "Ctrl-C stops.",
                 config->dictionary.min_calls);
        is_well =
            daemon_run(&(struct daemon_plan){.config = config,
                                             .listener = &(struct listener){.hear = show_event},
                                             .prints_link = true},
                       &error);
        folder_remove(config->state_dir);
    }
    config_destroy(config);
    return is_well ? EXIT_OK : failed(&error);
}

const struct command demo_command = {.name = "demo",
                                     .arguments = "",
                                     .summary = "Run the daemon on three simulated mouse cages",
                                     .run = demo};
