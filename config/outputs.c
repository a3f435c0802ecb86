#include "config/settings.h"
#include "config/triggers.h"

#include <stddef.h>
#include <string.h>

/* clang-format off */
#define AT(field) offsetof(struct output_config, field)
const struct setting output_settings[] = {
    {"device", SETTING_TEXT, AT(device), .help = "A sound card's output, by its ALSA name."},
    {"sound", SETTING_TEXT, AT(sound), .help = "What it plays: noise, pulse or a sound file."},
    {"port", SETTING_TEXT, AT(port), .help = "A serial port, such as /dev/ttyUSB0."},
    {"duration_ms", SETTING_NUMBER, AT(duration_ms), "50", "How long it is on.", .min = 0.1, .max = 10000},
    {"heard_in", SETTING_TEXT, AT(heard_in), .help = "The cages whose microphones hear it, or none."},
    {"echo_ms", SETTING_NUMBER, AT(echo_ms), "30", "Those stay deaf for this long after it.", .min = 0, .max = 10000},
    {0},
};
/* clang-format on */

const struct output_config *config_output(const struct config *config, const char *name)
{
    for (size_t i = 0; i < config->n_outputs; i++)
        if (strcmp(config->outputs[i].name.text, name) == 0)
            return &config->outputs[i];
    return NULL;
}

bool config_finish_outputs(struct config *config, const char *path, struct error *error)
{
    for (const struct output_config *output = config->outputs;
         output < config->outputs + config->n_outputs; output++)
        if (!output->device[0] == !output->port[0]) {
            error_write(error, "give either a device or a port");
            return config_blame(error, path, output->name.line, output_section, output->name.text);
        }
    return true;
}

bool config_cage_hears_output(const struct config *config, const char *cage,
                              const struct output_config *output)
{
    bool is_used = false;
    for (size_t i = 0; i < config->n_triggers; i++)
        is_used |= strcmp(config->triggers[i].cage, cage) == 0 &&
                   strcmp(config->triggers[i].output, output->name.text) == 0;
    return is_used && output->device[0];
}
