/* Works the outputs as a daemon's cages do, for tests and measurements. It answers each line of
 * standard input with one line. With an argument, the outputs are pretended.
 *   apply PATH    takes that configuration, and prints "ok" or the error
 *   take NAME     takes the output that the other commands use, and prints output_audible_s
 *   fire AGE_S    prints the delivery, the time of the firing and the delay in ms; for a pretended
 *                 output the number is the time itself
 *   well          prints "ok" or the cause
 */
#include "config/parse.h"
#include "daemon/output/output.h"
#include "daemon/system/clock.h"
#include "daemon/system/files.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void apply(struct outputs *outputs, const char *path)
{
    struct error error;
    size_t bytes;
    char *text = file_read(path, MAX_CONFIG_BYTES, &bytes, &error);
    struct config *config = config_create();
    bool is_applied = text && config_parse(config, path, text, bytes, &error) &&
                      config_finish(config, path, &error) && outputs_apply(outputs, config, &error);
    puts(is_applied ? "ok" : error.message);
    config_destroy(config);
    free(text);
}

static void fire(struct output *output, double heard_s)
{
    struct firing *firing = output_fire(output, heard_s);
    double delay_ms = NAN;
    while (firing_delivery(firing, &delay_ms) == DELIVERY_PENDING)
        thread_sleep(0.002);
    printf("%s %.7f %.4f\n", delivery_names[firing_delivery(firing, &delay_ms)], heard_s, delay_ms);
    firing_release(firing);
}

int main(int argc, char **argv)
{
    (void)argv;
    bool are_pretended = argc > 1;
    struct outputs *outputs = outputs_create(are_pretended);
    struct output *output = NULL;
    struct error cause;
    setlinebuf(stdout);
    for (char line[TEXT_BYTES]; fgets(line, sizeof line, stdin);) {
        char *rest;
        const char *command = strtok_r(line, " \n", &rest);
        const char *argument = strtok_r(NULL, "\n", &rest);
        if (strcmp(command, "apply") == 0) {
            apply(outputs, argument);
        } else if (strcmp(command, "take") == 0) {
            output_release(output);
            output = outputs_take(outputs, argument);
            printf("%g\n", output ? output_audible_s(output) : NAN);
        } else if (strcmp(command, "fire") == 0) {
            double number = strtod(argument, NULL);
            fire(output, are_pretended ? number : clock_steady_s(system_clock) - number);
        } else {
            puts(output_is_well(output, &cause) ? "ok" : cause.message);
        }
    }
    output_release(output);
    outputs_destroy(outputs);
    return 0;
}
