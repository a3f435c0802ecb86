#include "daemon/app/config_check.h"
#include "daemon/cli/command.h"
#include "daemon/system/log.h"

#include <stdio.h>
#include <stdlib.h>

static void print_cage(const struct cage_config *cage, const struct source_facts *facts)
{
    char *source = source_describe(&cage->source);
    char channels[CHANNEL_SET_TEXT_BYTES];
    channel_set_format(cage->channels, channels, sizeof channels);
    printf("cage %s: %s, channel %s", cage->name, source, channels);
    if (facts->rate_hz)
        printf(", %u Hz, %s (%g to %g kHz)", facts->rate_hz, preset_names[cage->preset],
               cage->detector.low_hz / 1e3,
               detector_high_hz(&cage->detector, facts->rate_hz) / 1e3);
    printf("%s%s\n", facts->remark.message[0] ? "\n  " : "", facts->remark.message);
    free(source);
}

static enum exit_status check(const struct invocation *invocation)
{
    struct error error;
    struct config *config = config_load_for_daemon(&invocation->config, &error);
    if (!config)
        return misconfigured(&error);
    enum exit_status status = EXIT_OK;
    for (size_t i = 0; i < config->n_cages; i++) {
        const struct cage_config *cage = &config->cages[i];
        struct source_facts facts;
        struct source_failure failure;
        if (config_check_cage(config, cage, &facts, &failure)) {
            print_cage(cage, &facts);
        } else if (failure.health == HEALTH_REFUSED) {
            log_error("[cage %s]: %s", cage->name, failure.error.message);
            status = EXIT_WRONG_CALL;
        } else {
            log_warning("[cage %s]: %s; the daemon would wait for it", cage->name,
                        failure.error.message);
        }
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
