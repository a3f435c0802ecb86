/* squeak_create of squeak.h. It lives above core because its options are text, which the table of
 * settings and the reader of model files check. */
#include "proto/squeak_create.h"

#include "config/settings.h"
#include "core/memory.h"
#include "proto/model_file.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static const double max_segment_s = 10;

const char *squeak_preset_name(size_t index)
{
    return index < N_PRESETS ? preset_names[index] : NULL;
}

static bool apply_setting(const char *text, struct cage_config *cage, struct error *error)
{
    size_t length = strcspn(text, "=");
    char key[NAME_BYTES];
    snprintf(key, sizeof key, "%.*s", (int)size_min(length, sizeof key), text);
    const struct setting *setting = text[length] ? section_setting(detection_section, key) : NULL;
    if (!setting)
        return error_set(error,
                         "the setting \"%.100s\" must be KEY=VALUE, where KEY is low_hz, high_hz, "
                         "min_duration_ms, max_duration_ms, gap_ms or threshold_db",
                         text);
    return setting_parse(setting, text + length + 1, &cage->detection, error);
}

static bool choose_detector(const struct squeak_options *options, struct cage_config *cage,
                            struct error *error)
{
    if (!options->preset)
        return error_set(error, "the options name no preset");
    const struct setting *rate = section_setting(cage_section, "rate_hz");
    if (options->rate_hz < rate->min || options->rate_hz > rate->max)
        return error_set(error, "rate_hz is %" PRIu32 ", and must be from %.0f to %.0f",
                         options->rate_hz, rate->min, rate->max);
    if (!setting_parse(section_setting(cage_section, "preset"), options->preset, cage, error))
        return false;
    for (const char *const *text = options->settings; text && *text; text++)
        if (!apply_setting(*text, cage, error))
            return false;
    struct config *defaults = config_create();
    bool is_valid = cage_config_resolve(cage, defaults, error);
    config_destroy(defaults);
    return is_valid && detector_fits_rate(&cage->detector, options->rate_hz, error);
}

static bool choose_channels(const struct squeak_options *options, struct listener_config *config,
                            struct error *error)
{
    int n_channels = config->n_channels = options->n_channels ? options->n_channels : 1;
    if (n_channels < 1 || n_channels > MAX_CHANNELS)
        return error_set(error, "n_channels is %d, and must be from 1 to %d", n_channels,
                         MAX_CHANNELS);
    if (options->sync_channel < 0 || options->sync_channel > n_channels)
        return error_set(error, "sync_channel is %d, and must be from 0 to %d",
                         options->sync_channel, n_channels);
    config->sync.channel = options->sync_channel;
    for (int channel = 1; channel <= n_channels; channel++) {
        int cage = options->cages ? options->cages[channel - 1] : 1;
        if (cage < 0 || cage > MAX_CHANNELS)
            return error_set(error, "the cage of channel %d is %d, and must be from 0 to %d",
                             channel, cage, MAX_CHANNELS);
        if (cage && channel != options->sync_channel) {
            config->cages[cage - 1].channels |= channel_set_of(channel);
            config->n_cages = size_max(config->n_cages, (size_t)cage);
        }
    }
    for (size_t i = 0; i < size_max(config->n_cages, 1); i++)
        if (!config->cages[i].channels)
            return error_set(error, "cage %zu has no channel to listen to", i + 1);
    return true;
}

static bool choose_segments(const struct squeak_options *options, struct listener_config *config,
                            struct error *error)
{
    const struct squeak_segment *segments = options->segments;
    if (!segments)
        return !options->n_segments || error_set(error, "n_segments is set, but segments is NULL");
    for (size_t i = 0; i < options->n_segments; i++) {
        if (segments[i].offset_frame <= segments[i].onset_frame ||
            (double)(segments[i].offset_frame - segments[i].onset_frame) >
                max_segment_s * options->rate_hz)
            return error_set(error, "segments[%zu] must last from 1 frame to %g s", i,
                             max_segment_s);
        if (i && segments[i].onset_frame < segments[i - 1].onset_frame)
            return error_set(error, "segments[%zu] begins before the one before it", i);
    }
    for (struct listened_cage *cage = config->cages; cage < config->cages + config->n_cages; cage++)
        *cage = (struct listened_cage){channel_set_of(channel_set_next(cage->channels, 0)),
                                       segments, options->n_segments};
    return true;
}

/* Returns a copy of the model's detector, which the caller frees; or NULL. */
static struct model *read_model(const char *text, const struct cage_config *cage,
                                struct error *error)
{
    struct model_file *file = NULL;
    if (strnlen(text, MAX_MODEL_BYTES + 1) > MAX_MODEL_BYTES)
        error_write(error, "it has over %d bytes", MAX_MODEL_BYTES);
    else
        file = model_file_read(text, error);
    struct model *model = NULL;
    if (file && model_file_fits(file, cage, error))
        model = memory_copy(&file->model, 1, sizeof *model);
    else
        error_prepend(error, "the model");
    model_file_destroy(file);
    return model;
}

bool squeak_setup_read(struct squeak_setup *setup, const struct squeak_options *options,
                       struct error *error)
{
    struct cage_config *cage = &setup->cage;
    *setup = (struct squeak_setup){.cage = cage_config_default(""),
                                   .listener = {&cage->detector, options->rate_hz,
                                                .compares_cages = true,
                                                .follows_calls = options->follows_calls}};
    if (!choose_detector(options, cage, error) ||
        !choose_channels(options, &setup->listener, error) ||
        !choose_segments(options, &setup->listener, error) ||
        (options->model && !(setup->model = read_model(options->model, cage, error))))
        return false;
    cage->detector.model = setup->model;
    return true;
}

static struct squeak_listener *create(const struct squeak_options *options, struct error *error)
{
    struct squeak_setup setup;
    if (!squeak_setup_read(&setup, options, error))
        return NULL;
    struct squeak_listener *listener = listener_create(&setup.listener);
    listener_own(listener, setup.model);
    return listener;
}

int squeak_create(const struct squeak_options *options, struct squeak_listener **listener,
                  struct squeak_error *error)
{
    struct error cause = {"options and listener must not be NULL"};
    if (listener)
        *listener = options ? create(options, &cause) : NULL;
    bool is_made = listener && *listener;
    if (error)
        snprintf(error->message, sizeof error->message, "%s", is_made ? "" : cause.message);
    return is_made ? SQUEAK_OK : SQUEAK_BAD_ARGUMENT;
}
