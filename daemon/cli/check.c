#include "daemon/app/config_check.h"
#include "daemon/cli/command.h"
#include "daemon/dictionary/import.h"
#include "daemon/output/by_hand.h"
#include "daemon/output/output.h"
#include "daemon/output/sandbox.h"
#include "daemon/system/log.h"

#include <math.h>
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

/* Returns false if waiting would not help. */
static bool report_failure(const char *section, const char *name,
                           const struct source_failure *failure)
{
    if (failure->health == HEALTH_REFUSED)
        log_error("[%s %s]: %s", section, name, failure->error.message);
    else
        log_warning("[%s %s]: %s; the daemon would wait for it", section, name,
                    failure->error.message);
    return failure->health != HEALTH_REFUSED;
}

/* This is only a warning, since a type may also have been named in the daemon's store. */
static void warn_of_unknown_type(const struct trigger_config *trigger, const char *type,
                                 const struct cage_config *cage)
{
    struct dictionary_file file = {0};
    bool is_word = type[strspn(type, "0123456789")];
    bool is_known =
        !is_word || !cage->import[0] || !import_read(cage->import, &file, &(struct error){""});
    char names[400] = "";
    for (size_t i = 0; i < file.n_edits; i++)
        if (file.edits[i].action == ACTION_NAME) {
            is_known |= strcmp(file.edits[i].name, type) == 0;
            snprintf(names + strlen(names), sizeof names - strlen(names), " \"%s\"",
                     file.edits[i].name);
        }
    if (!is_known)
        log_warning("[trigger %s]: %s has no type \"%s\"; its names are:%s", trigger->name.text,
                    cage->import, type, names[0] ? names : " none");
    dictionary_file_free(&file);
}

static enum exit_status check_all(const struct config *config)
{
    enum exit_status status = EXIT_OK;
    struct source_failure failure;
    for (size_t i = 0; i < config->n_cages; i++) {
        const struct cage_config *cage = &config->cages[i];
        struct source_facts facts;
        if (config_check_cage(config, cage, &facts, &failure))
            print_cage(cage, &facts);
        else if (!report_failure("cage", cage->name, &failure))
            status = EXIT_WRONG_CALL;
    }
    for (size_t i = 0; i < config->n_outputs; i++) {
        const struct output_config *output = &config->outputs[i];
        struct error remark;
        if (output_check(output, config->capture.sysfs, &remark, &failure))
            printf("output %s: %s\n", output->name.text, remark.message);
        else if (!report_failure("output", output->name.text, &failure))
            status = EXIT_WRONG_CALL;
    }
    for (size_t i = 0; i < config->n_triggers; i++) {
        const struct trigger_config *trigger = &config->triggers[i];
        warn_of_unknown_type(trigger, trigger->type, config_cage(config, trigger->cage));
        warn_of_unknown_type(trigger, trigger->after, config_cage(config, trigger->cage));
    }
    if (config->mqtt.broker[0])
        printf("broker %s, port %d, as %s %s\n", config->mqtt.broker, config->mqtt.port,
               config_is_hub(config) ? "the hub" : "host", config->host);
    if (status == EXIT_OK)
        printf("socket %s\nstate in %s\nThe configuration is valid.\n", config->socket,
               config->state_dir);
    return status;
}

static enum exit_status fire(const struct invocation *invocation, const struct config *config)
{
    const char *name = option_text(invocation, "fire");
    const struct output_config *output = config_output(config, name);
    if (!output)
        return wrong_call(invocation, "there is no section [output %s]", name);
    struct error error;
    double delay_ms;
    if (!output_fire_by_hand(config, output, &delay_ms, &error))
        return failed(&error);
    printf("output %s: delivered after %.2f ms\n", name, delay_ms);
    return EXIT_OK;
}

static enum exit_status send_off_bytes(const struct config *config)
{
    enum exit_status status = EXIT_OK;
    struct error error;
    for (size_t i = 0; i < config->n_outputs; i++)
        if (!isnan(config->outputs[i].off_byte) &&
            !output_turn_off(config, &config->outputs[i], &error))
            status = failed(&error);
    return status;
}

static enum exit_status print_sandbox(const struct config *config)
{
    struct error error;
    char *program = realpath("/proc/self/exe", NULL);
    bool is_written = sandbox_write(stdout, config, program ? program : "squeakd", &error);
    free(program);
    return is_written ? EXIT_OK : misconfigured(&error);
}

static enum exit_status check(const struct invocation *invocation)
{
    bool fires = option_text(invocation, "fire"), turns_off = option_text(invocation, "off"),
         wants_sandbox = option_text(invocation, "sandbox");
    int n_tasks = fires + turns_off + wants_sandbox;
    if (n_tasks > 1)
        return wrong_call(invocation, "give only one of --fire, --off and --sandbox");
    struct error error;
    /* Those tasks need only the outputs, and no cage or secret. */
    struct config *config = n_tasks ? config_load(&invocation->config, CONFIG_FOR_CLIENT, &error)
                                    : config_load_for_daemon(&invocation->config, &error);
    if (!config)
        return misconfigured(&error);
    enum exit_status status = fires           ? fire(invocation, config)
                              : turns_off     ? send_off_bytes(config)
                              : wants_sandbox ? print_sandbox(config)
                                              : check_all(config);
    config_destroy(config);
    return status;
}

const struct command check_command = {
    .name = "check",
    .arguments = "",
    .summary = "Test a configuration, its sources and its outputs",
    .details =
        "A device that is absent or in use is only a warning. No output is fired without --fire.",
    .options = {{"fire", "NAME", "Fire this output once. No daemon may have it open."},
                {"off", NULL, "Send each output's off_byte, as after a crash."},
                {"sandbox", NULL, "Print what the systemd service needs for these outputs."}},
    .run = check};
