#include "config/settings.h"
#include "config/triggers.h"
#include "core/memory.h"

#include <stddef.h>
#include <stdio.h>
#include <string.h>

static const double default_duration_ms = 50;
static const int default_rate_hz = 48000;
static const double default_noise_dbfs = -30;
/* Gaussian noise that is any louder clips in more than 1 sample of 500. */
static const double max_noise_dbfs = -10;
static const char name_separators[] = ", \t";

static const char *const line_names[] = {"none", "rts", "dtr", NULL};

/* clang-format off */
#define AT(field) offsetof(struct output_config, field)
const struct setting output_settings[] = {
    {"device", SETTING_TEXT, AT(device), .help = "A sound card's output, by its ALSA name. Give this or a port."},
    {"sound", SETTING_TEXT, AT(sound), .help = "What the device plays: noise, pulse, or the path of a mono sound file."},
    {"channel", SETTING_WHOLE, AT(channel), "1", "The channel that plays it. The others are silent.", .min = 1, .max = 64},
    {"rate_hz", SETTING_WHOLE, AT(rate_hz), "auto", "The sample rate of noise or a pulse; auto is 48000. A file is played at its own.", .min = 8000, .max = 1000000, .zero_word = "auto"},
    {"level_dbfs", SETTING_NUMBER, AT(level_dbfs), .help = "The RMS level of noise (by default -30), the height of a pulse (0), or the peak of a file (as it is).", .min = -90, .max = 0},
    {"low_hz", SETTING_NUMBER, AT(low_hz), .help = "The lower edge of the noise's band.", .min = 100, .max = 500000},
    {"high_hz", SETTING_NUMBER, AT(high_hz), .help = "Its upper edge.", .min = 100, .max = 500000},
    {"buffer_ms", SETTING_NUMBER, AT(buffer_ms), "2", "How much sound waits in the device. Less is sooner, but may run dry.", .min = 0.25, .max = 250},
    {"port", SETTING_TEXT, AT(port), .help = "A serial port, such as /dev/ttyUSB0. It needs a line or a byte."},
    {"line", SETTING_CHOICE, AT(line), "none", "The port's line that is asserted while the output is on.", .choices = line_names},
    {"byte", SETTING_NUMBER, AT(byte), .help = "The byte that is sent at a firing, as a number.", .min = 0, .max = 255},
    {"off_byte", SETTING_NUMBER, AT(off_byte), .help = "A byte that is sent after duration_ms, and when the port is opened or closed.", .min = 0, .max = 255},
    {"baud", SETTING_WHOLE, AT(baud), "115200", "The speed of the bytes, which have 8 bits, no parity and 1 stop bit.", .min = 1200, .max = 4000000},
    {"settle_ms", SETTING_NUMBER, AT(settle_ms), "0", "No byte is sent for this long after opening the port, which restarts an Arduino Uno.", .min = 0, .max = 5000},
    {"duration_ms", SETTING_NUMBER, AT(duration_ms), .help = "How long it is on; by default 50. A file is played whole.", .min = 0.1, .max = 60000},
    {"max_duration_ms", SETTING_NUMBER, AT(max_duration_ms), "1000", "A longer duration or file is refused.", .min = 0.1, .max = 60000},
    {"max_per_minute", SETTING_WHOLE, AT(max_per_minute), "120", "It fires at most this often in any 60 s.", .min = 1, .max = 60000},
    {"max_delay_ms", SETTING_NUMBER, AT(max_delay_ms), "100", "It stays off if it cannot begin this soon after the moment that fired it.", .min = 1, .max = 10000},
    {"heard_in", SETTING_TEXT, AT(heard_in), .help = "The cages whose microphones hear it, or none. By default, for noise or a file, those whose triggers use it."},
    {"echo_ms", SETTING_NUMBER, AT(echo_ms), "30", "Those stay deaf for this long after it.", .min = 0, .max = 10000},
    {0},
};
/* clang-format on */

enum {
    FOR_FILE = 1 << OUTPUT_FILE,
    FOR_NOISE = 1 << OUTPUT_NOISE,
    FOR_PULSE = 1 << OUTPUT_PULSE,
    FOR_LINE = 1 << OUTPUT_LINE,
    FOR_BYTE = 1 << OUTPUT_BYTE,
    FOR_SOUND = FOR_FILE | FOR_NOISE | FOR_PULSE,
};

/* A key that would do nothing is refused, since its user expects something of it. */
static const struct {
    const char *key;
    int kinds;
} limited_keys[] = {
    {"sound", FOR_SOUND},       {"channel", FOR_SOUND}, {"rate_hz", FOR_NOISE | FOR_PULSE},
    {"level_dbfs", FOR_SOUND},  {"low_hz", FOR_NOISE},  {"high_hz", FOR_NOISE},
    {"buffer_ms", FOR_SOUND},   {"line", FOR_LINE},     {"byte", FOR_BYTE},
    {"off_byte", FOR_BYTE},     {"baud", FOR_BYTE},     {"settle_ms", FOR_BYTE},
    {"duration_ms", ~FOR_FILE},
};

static const char *const kind_phrases[] = {[OUTPUT_FILE] = "a sound file",
                                           [OUTPUT_NOISE] = "noise",
                                           [OUTPUT_PULSE] = "a pulse",
                                           [OUTPUT_LINE] = "a port's line",
                                           [OUTPUT_BYTE] = "a port's byte"};

const struct output_config *config_output(const struct config *config, const char *name)
{
    for (size_t i = 0; i < config->n_outputs; i++)
        if (strcmp(config->outputs[i].name.text, name) == 0)
            return &config->outputs[i];
    return NULL;
}

static bool agree_on(const struct setting *setting, const struct output_config *a,
                     const struct output_config *b)
{
    char a_text[TEXT_BYTES], b_text[TEXT_BYTES];
    setting_value(setting, a, a_text, sizeof a_text);
    setting_value(setting, b, b_text, sizeof b_text);
    return strcmp(a_text, b_text) == 0;
}

bool output_configs_equal(const struct output_config *a, const struct output_config *b)
{
    const struct setting *setting = output_settings;
    while (setting->key && agree_on(setting, a, b))
        setting++;
    return !setting->key;
}

static bool find_kind(struct output_config *output, struct error *error)
{
    if (!output->device[0] == !output->port[0])
        return error_set(error, "give either a device or a port");
    if (output->port[0]) {
        output->kind = output->line ? OUTPUT_LINE : OUTPUT_BYTE;
        if (output->port[0] != '/')
            return error_set(error, "port must be a whole path, such as /dev/ttyUSB0");
        return (output->line == LINE_NONE) != (bool)isnan(output->byte) ||
               error_set(error, "a port needs either a line (rts or dtr) or a byte");
    }
    output->kind = strcmp(output->sound, "noise") == 0   ? OUTPUT_NOISE
                   : strcmp(output->sound, "pulse") == 0 ? OUTPUT_PULSE
                                                         : OUTPUT_FILE;
    return output->sound[0] ||
           error_set(error, "a device needs a sound: noise, pulse, or the path of a file");
}

static bool check_keys(const struct output_config *output, struct error *error)
{
    struct output_config plain = {0};
    section_set_defaults(output_section, &plain);
    for (size_t i = 0; i < COUNT_OF(limited_keys); i++)
        if (!(limited_keys[i].kinds & 1 << output->kind) &&
            !agree_on(section_setting(output_section, limited_keys[i].key), output, &plain))
            return error_set(error, "%s does not apply to %s%s", limited_keys[i].key,
                             kind_phrases[output->kind],
                             output->kind == OUTPUT_FILE
                                 ? ", which is what any sound but noise or pulse is taken for"
                                 : "");
    return true;
}

static void fill_defaults(struct output_config *output)
{
    if (output->kind != OUTPUT_FILE && isnan(output->duration_ms))
        output->duration_ms = default_duration_ms;
    if (output->kind != OUTPUT_NOISE && output->kind != OUTPUT_PULSE)
        return;
    if (!output->rate_hz)
        output->rate_hz = default_rate_hz;
    if (isnan(output->level_dbfs))
        output->level_dbfs = output->kind == OUTPUT_NOISE ? default_noise_dbfs : 0;
}

/* A comparison with NaN is false, so a key that is not given passes each of these. */
static bool check_values(const struct output_config *output, struct error *error)
{
    if (output->duration_ms > output->max_duration_ms)
        return error_set(error, "duration_ms (%g) is over max_duration_ms (%g)",
                         output->duration_ms, output->max_duration_ms);
    if (output->device[0] && output->buffer_ms >= output->max_delay_ms)
        return error_set(error, "buffer_ms (%g) must be less than max_delay_ms (%g)",
                         output->buffer_ms, output->max_delay_ms);
    if (output->kind == OUTPUT_NOISE && output->level_dbfs > max_noise_dbfs)
        return error_set(error, "noise would clip with level_dbfs above %g", max_noise_dbfs);
    if (output->low_hz >= output->high_hz)
        return error_set(error, "low_hz (%g) must be less than high_hz (%g)", output->low_hz,
                         output->high_hz);
    double edge_hz = fmax(output->low_hz, output->high_hz);
    if (2 * edge_hz >= output->rate_hz)
        return error_set(error, "noise at %g Hz needs a rate_hz above %g, and it is %d", edge_hz,
                         2 * edge_hz, output->rate_hz);
    if (output->byte > floor(output->byte) || output->off_byte > floor(output->off_byte))
        return error_set(error, "a byte must be a whole number");
    if (output->byte == output->off_byte)
        return error_set(error,
                         "off_byte must differ from byte, or opening the port would fire it");
    return true;
}

static bool check_unshared(const struct config *config, const struct output_config *output,
                           struct error *error)
{
    for (const struct output_config *other = config->outputs; other < output; other++)
        if (strcmp(other->device, output->device) == 0 && strcmp(other->port, output->port) == 0)
            return error_set(error,
                             "[output %s] already uses %.200s%.200s; each output needs a %s of its "
                             "own, but several triggers may share an output",
                             other->name.text, output->device, output->port,
                             output->port[0] ? "port" : "device");
    return true;
}

bool config_finish_outputs(struct config *config, const char *path, struct error *error)
{
    for (size_t i = 0; i < config->n_outputs; i++) {
        struct output_config *output = &config->outputs[i];
        bool is_valid = find_kind(output, error) && check_keys(output, error);
        if (is_valid)
            fill_defaults(output);
        if (!is_valid || !check_values(output, error) || !check_unshared(config, output, error))
            return config_blame(error, path, output->name.line, output_section, output->name.text);
    }
    return true;
}

/* Copies the list's next name and moves past it. Returns false at the end. */
static bool next_name(const char **list, char name[TEXT_BYTES])
{
    *list += strspn(*list, name_separators);
    int length = (int)strcspn(*list, name_separators);
    snprintf(name, TEXT_BYTES, "%.*s", length, *list);
    *list += length;
    return length;
}

static const char *listed_cages(const struct output_config *output)
{
    return strcmp(output->heard_in, "none") == 0 ? "" : output->heard_in;
}

bool config_check_output_cages(const struct config *config, struct error *error)
{
    char name[TEXT_BYTES];
    for (size_t i = 0; i < config->n_outputs; i++)
        for (const char *list = listed_cages(&config->outputs[i]); next_name(&list, name);)
            if (!config_cage(config, name)) {
                error_write(error, "heard_in names %.100s, but there is no such cage", name);
                return config_blame(error, NULL, 0, output_section, config->outputs[i].name.text);
            }
    return true;
}

bool config_cage_hears_output(const struct config *config, const char *cage,
                              const struct output_config *output)
{
    char name[TEXT_BYTES];
    for (const char *list = listed_cages(output); next_name(&list, name);)
        if (strcmp(name, cage) == 0)
            return true;
    if (output->heard_in[0] || (output->kind != OUTPUT_FILE && output->kind != OUTPUT_NOISE))
        return false;
    for (size_t i = 0; i < config->n_triggers; i++)
        if (strcmp(config->triggers[i].cage, cage) == 0 &&
            strcmp(config->triggers[i].output, output->name.text) == 0)
            return true;
    return false;
}
