/* The calls go to a scratch store. Its view then decides which of them count, just as in a result.
 */
#include "daemon/analysis/file_channels.h"
#include "daemon/audio/read_ahead.h"
#include "daemon/capture/recording_writer.h"
#include "daemon/store/calls.h"
#include "daemon/store/recordings.h"
#include "daemon/store/scratch.h"
#include "daemon/system/cores.h"
#include "proto/squeak_create.h"
#include "python/native/native.h"

#include <stdlib.h>

enum {
    /* Python gets a turn after so many blocks, to notice Ctrl-C. */
    BLOCKS_AT_A_TIME = 256,
};

struct finder {
    struct squeak_setup setup;
    struct squeak_listener *listener;
    struct sound_file *file; /* It and the reader are NULL for a stream. */
    struct read_ahead *ahead;
    struct database *database;
    /* Each cage is a recording. Its stretch begins at NaN while it cannot hear. */
    struct listening stretches[MAX_CHANNELS];
    uint64_t n_frames, n_calls;
};

static bool divide_channels(struct finder *self, struct error *error)
{
    struct file_reader reader = {.cage = &self->setup.cage,
                                 .compares_channels = true,
                                 .known = &(struct known_file){.n_recordings = 0}};
    struct file_channels chosen;
    if (!file_channels_choose(&reader, self->file, &chosen, error))
        return false;
    self->setup.listener.n_cages = chosen.n_animals;
    for (size_t i = 0; i < chosen.n_animals; i++)
        self->setup.listener.cages[i].channels = chosen.animals[i].channels;
    return true;
}

static bool open_samples(struct finder *self, const struct finder_options *options,
                         struct error *error)
{
    struct listener_config *config = &self->setup.listener;
    self->file = sound_file_of_memory(options->samples, options->bytes, options->encoding,
                                      config->rate_hz, config->n_channels, error);
    if (!self->file || (!options->cages && !divide_channels(self, error)))
        return false;
    channel_set listened = 0;
    for (size_t i = 0; i < config->n_cages; i++)
        listened |= config->cages[i].channels;
    self->ahead = read_ahead_start(self->file, listened, cores_given() > 1, config->detector);
    config->precomputed = read_ahead_spectrograms(self->ahead);
    config->has_headroom = self->file->has_headroom;
    return true;
}

static void add_recordings(struct finder *self)
{
    const struct listener_config *config = &self->setup.listener;
    struct transaction *transaction = transaction_create();
    for (size_t i = 0; i < config->n_cages; i++) {
        self->stretches[i].recording = i + 1;
        channel_set channels = config->cages[i].channels;
        transaction_add_recording(
            transaction, &(struct recording){.id = i + 1,
                                             .cage = "array",
                                             .source = "array",
                                             .channel = channel_set_next(channels, 0),
                                             .channels = channels,
                                             .rate_hz = config->rate_hz,
                                             .preset = (enum preset)self->setup.cage.preset,
                                             .settings = "{}",
                                             .squeakd = SQUEAKD_VERSION});
    }
    scratch_save(self->database, transaction);
}

struct finder *native_finder_create(const struct finder_options *options, struct error *error)
{
    struct finder *self = NEW(struct finder);
    struct squeak_options public = {.preset = options->preset,
                                    .rate_hz = options->rate_hz,
                                    .n_channels = options->n_channels,
                                    .cages = options->cages,
                                    .settings = options->settings,
                                    .model = options->model};
    if (!squeak_setup_read(&self->setup, &public, error) ||
        (options->samples && !open_samples(self, options, error))) {
        native_finder_destroy(self);
        return NULL;
    }
    self->listener = listener_create(&self->setup.listener);
    self->database = scratch_open();
    add_recordings(self);
    return self;
}

struct database *native_finder_database(const struct finder *finder)
{
    return finder->database;
}

static void listen_until(struct listening *stretch, double at_s, struct transaction *transaction)
{
    if (isnan(stretch->from_s))
        return;
    stretch->to_s = fmax(at_s, stretch->from_s);
    transaction_add_listening(transaction, stretch);
}

static void take_finding(struct finder *self, const struct squeak_finding *finding,
                         struct transaction *transaction)
{
    const struct listener_config *config = &self->setup.listener;
    struct listening *stretch = &self->stretches[finding->cage - 1];
    double onset_s = (double)finding->onset_frame / config->rate_hz;
    if (finding->kind == SQUEAK_CALL) {
        struct call_row row =
            call_row_of(finding, config->rate_hz,
                        channel_set_count(config->cages[finding->cage - 1].channels) > 1);
        row.recording = stretch->recording;
        scratch_add_call(self->database, row, &finding->call->patch, ++self->n_calls);
    } else if (finding->kind == SQUEAK_INTERFERENCE) {
        struct transaction *own = transaction_create();
        transaction_add_interference(
            own, &(struct false_call){.recording = stretch->recording, .onset_s = onset_s});
        scratch_save(self->database, own);
    } else if (finding->kind == SQUEAK_INAUDIBLE) {
        listen_until(stretch, onset_s, transaction);
        stretch->from_s = NAN;
    } else if (finding->kind == SQUEAK_AUDIBLE && isnan(stretch->from_s)) {
        stretch->from_s = onset_s;
    }
}

static int64_t take_findings(struct finder *self, int status)
{
    const struct listener_config *config = &self->setup.listener;
    struct transaction *transaction = transaction_create();
    for (struct squeak_finding finding; squeak_next(self->listener, &finding) > 0;)
        take_finding(self, &finding, transaction);
    for (size_t i = 0; i < config->n_cages; i++)
        listen_until(&self->stretches[i], (double)self->n_frames / config->rate_hz, transaction);
    scratch_save(self->database, transaction);
    return status < 0 ? status : (int64_t)self->n_calls;
}

int64_t native_finder_push(struct finder *finder, const float *frames, size_t n_frames)
{
    int status = squeak_push(finder->listener, frames, n_frames);
    finder->n_frames += status < 0 ? 0 : n_frames;
    return take_findings(finder, status);
}

bool native_finder_advance(struct finder *finder)
{
    for (size_t i = 0; i < BLOCKS_AT_A_TIME; i++) {
        const float *frames;
        size_t count = read_ahead_next(finder->ahead, &frames, &(uint64_t){0});
        if (!count)
            return false;
        native_finder_push(finder, frames, count);
    }
    return true;
}

int64_t native_finder_finish(struct finder *finder)
{
    return take_findings(finder, squeak_finish(finder->listener));
}

void native_finder_destroy(struct finder *finder)
{
    squeak_destroy(finder->listener);
    if (finder->ahead)
        read_ahead_finish(finder->ahead);
    sound_file_close(finder->file);
    database_close(finder->database);
    free(finder->setup.model);
    free(finder);
}
