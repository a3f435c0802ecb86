#include "core/detect/detector.h"

#include "core/detect/given_segments.h"
#include "core/detect/line_means.h"
#include "core/detect/network_method.h"
#include "core/detect/released/corrector.h"
#include "core/detect/segmenter.h"
#include "core/memory.h"

#include <stdlib.h>

enum {
    /* The full search goes back so far: for the lead of a ridge, and for its lines to settle. */
    LOOK_BACK_COLUMNS = MAX_LEAD_COLUMNS + 16,
};
/* A line of the coarse search needs this share of the SNR that one of the full search needs. */
static const float coarse_share = 0.9F;

struct detector {
    const struct spectrogram *spectrogram;
    enum call_kind kind;
    size_t max_columns;
    struct noise_floor *noise_floor;
    struct lines *lines;
    struct detection_method method;
    struct feature_sink sink;
    struct feature_meter *meter; /* It is NULL unless there is a sink. */
    struct line_means *coarse;   /* It is NULL where every column has to be judged. */
    float min_coarse_snr;
    bool is_quiet; /* The latest column was background, so the next is searched coarsely. */

    bool searches; /* It is false for given segments. */
    bool has_noise_floor, has_new_line;
    bool has_short_floor; /* The audio broke off before the floor could be learned properly. */
    uint64_t next_column;
    uint64_t relearned_until; /* The end of the columns that the floor was last relearned from. */
};

static struct detection_method default_method(const struct detector_config *config,
                                              const struct spectrogram *spectrogram,
                                              struct findings *findings)
{
    if (config->kind == CALL_WHISTLE)
        return segmenter_method(config, spectrogram, findings);
    return network_method(&built_in_network, built_in_decoding(config), config, spectrogram,
                          findings);
}

static struct detection_method search_method(const struct detector_config *config,
                                             const struct spectrogram *spectrogram,
                                             struct findings *findings)
{
    const struct model *model = config->model;
    if (model && model->kind == MODEL_NETWORK)
        return network_method(&model->network, model->decoding, config, spectrogram, findings);
    if (model && model->kind == MODEL_PERCEPTRON)
        return corrector_method(default_method, config, spectrogram, findings);
    return default_method(config, spectrogram, findings);
}

double detector_lag_ms(const struct detector_config *config)
{
    return config->model || config->kind == CALL_SONG ? MAX_LAG_MS + config->gap_ms : 0;
}

struct detector *detector_create(const struct detector_config *config,
                                 const struct spectrogram *spectrogram,
                                 const struct detector_options *options, struct findings *findings)
{
    struct detector *self = NEW(struct detector);
    self->spectrogram = spectrogram;
    self->kind = config->kind;
    self->max_columns = spectrogram_columns_in(spectrogram, config->max_duration_ms);
    self->searches = !options->segments;
    /* Only the rules for whistles can pass over columns. */
    bool needs_all = !self->searches || config->model || options->feature_sink.take;
    size_t stride = needs_all ? 1 : spectrogram->coarse_stride;
    self->noise_floor = noise_floor_create(spectrogram, stride);
    self->lines = lines_create(spectrogram, config, stride);
    if (stride > 1) {
        self->coarse = line_means_create(spectrogram, config, stride);
        self->min_coarse_snr = coarse_share * config->tuning->min_line_snr;
    }
    self->method = self->searches ? search_method(config, spectrogram, findings)
                                  : given_segments_method(options->segments, options->n_segments,
                                                          spectrogram, config->kind, findings);
    self->sink = options->feature_sink;
    self->meter = self->sink.take ? feature_meter_create(spectrogram, config) : NULL;
    return self;
}

void detector_destroy(struct detector *detector)
{
    detector->method.destroy(detector->method.self);
    feature_meter_destroy(detector->meter);
    line_means_destroy(detector->coarse);
    lines_destroy(detector->lines);
    noise_floor_destroy(detector->noise_floor);
    free(detector);
}

const struct noise_floor *detector_noise_floor(const struct detector *detector)
{
    return detector->has_noise_floor ? detector->noise_floor : NULL;
}

struct lines *detector_lines(const struct detector *detector)
{
    return detector->lines;
}

bool detector_take_new_line(struct detector *detector)
{
    bool has_new_line = detector->has_new_line;
    detector->has_new_line = false;
    return has_new_line;
}

/* The open sound may have been nothing but the new background, so it is searched again. */
static void note_new_background(struct detector *self)
{
    self->has_new_line = true;
    uint64_t first = self->method.sound_start(self->method.self);
    if (first < self->next_column && !self->is_quiet) {
        self->method.restart(self->method.self, first);
        self->next_column = first;
    }
}

static void learn_first_noise_floor(struct detector *self)
{
    struct span held_back = {self->next_column, self->spectrogram->n_columns};
    noise_floor_learn_first(self->noise_floor, held_back, self->kind, self->max_columns);
    lines_confirm_early(self->lines);
    self->has_noise_floor = true;
}

void detector_note_column(struct detector *detector)
{
    bool has_new_line = lines_update(detector->lines);
    if (detector->has_noise_floor) {
        if (has_new_line && detector->searches)
            note_new_background(detector);
        return;
    }
    /* A column that is held back has to be transformed while its audio is there. */
    spectrogram_column(detector->spectrogram, detector->spectrogram->n_columns - 1);
    if (spectrogram_is_silent(detector->spectrogram, detector->next_column) && detector->searches) {
        /* Digital silence says nothing of the background, so holding back begins after it. */
        detector->method.restart(detector->method.self, ++detector->next_column);
    } else if (detector->spectrogram->n_columns - detector->next_column > detector->max_columns) {
        learn_first_noise_floor(detector);
    }
}

void detector_note_end(struct detector *detector)
{
    detector->has_short_floor = !detector->has_noise_floor;
    if (detector->has_short_floor)
        learn_first_noise_floor(detector);
}

/* A sound too long to be a call is first taken for new background: a tone, a fan, a step in gain.
 * Calls may have been made over it, so it is searched again. If it is still too long, it is calls
 * that have run together, and is divided. Failing that, nothing can be heard while it lasts. */
static void handle_overlong_sound(struct detector *self, struct searched_column *searched)
{
    struct span sound = {self->method.sound_start(self->method.self), self->next_column};
    /* The background may have changed some time after the sound began. */
    struct span later_half = {sound.first + span_length(sound) / 2, sound.end};
    if (later_half.first >= self->relearned_until) {
        self->relearned_until = sound.end;
        noise_floor_learn(self->noise_floor, later_half);
        lines_confirm_early(self->lines);
        note_new_background(self);
        return;
    }
    uint64_t dip = self->method.give_up(self->method.self);
    if (dip)
        self->next_column = dip;
    else
        searched->ignored_from = sound.first;
}

static const float *background_of(struct detector *self, uint64_t column)
{
    return lines_background(self->lines, noise_floor_power(self->noise_floor), column);
}

/* Returns whether a whistle may have begun. If so, the method is given the columns that lead up to
 * this one, so that it judges the sound as if it had seen every column. */
static bool search_coarsely(struct detector *self, uint64_t column)
{
    if (!is_on_stride(column, self->spectrogram->coarse_stride) ||
        !line_means_add(self->coarse, background_of(self, column), column, self->min_coarse_snr))
        return false;
    for (uint64_t earlier = size_max(self->method.sound_start(self->method.self),
                                     size_less(column, LOOK_BACK_COLUMNS));
         earlier < column; earlier++)
        self->method.add(self->method.self, background_of(self, earlier), earlier);
    return true;
}

static void search_fully(struct detector *self, struct searched_column *searched)
{
    uint64_t column = searched->column;
    const float *background = background_of(self, column);
    searched->kind = self->method.add(self->method.self, background, column);
    searched->is_sounding = self->searches && self->method.is_sounding(self->method.self);
    self->is_quiet = self->coarse && searched->kind == COLUMN_BACKGROUND;
    struct step_features features;
    if (self->meter && feature_meter_add(self->meter, column, background, &features))
        self->sink.take(self->sink.user, column / tick_columns(self->spectrogram) / STEP_TICKS,
                        &features);
}

bool detector_search(struct detector *detector, uint64_t end, struct searched_column *searched)
{
    if (!detector->has_noise_floor ||
        detector->next_column >= size_min(end, detector->spectrogram->n_columns))
        return false;
    uint64_t column = detector->next_column++;
    *searched = (struct searched_column){column, COLUMN_BACKGROUND, .ignored_from = UINT64_MAX};
    if (!detector->is_quiet || search_coarsely(detector, column))
        search_fully(detector, searched);
    if (searched->kind == COLUMN_BACKGROUND)
        noise_floor_add(detector->noise_floor, column);
    if (searched->kind == COLUMN_OVERLONG)
        handle_overlong_sound(detector, searched);
    return true;
}

void detector_blank_column(struct detector *detector, uint64_t column)
{
    struct column cells = spectrogram_column(detector->spectrogram, column);
    size_t bytes = detector->spectrogram->n_bins * sizeof *cells.power;
    if (detector->has_noise_floor)
        memcpy(cells.power, background_of(detector, column), bytes);
    else
        memset(cells.power, 0, bytes);
    *cells.peak = *cells.flat_share = 0;
}

void detector_finish(struct detector *detector, uint64_t next_frame)
{
    detector->method.finish(detector->method.self, next_frame);
}

void detector_restart(struct detector *detector)
{
    lines_restart(detector->lines);
    detector->has_noise_floor = !detector->has_short_floor;
    detector->next_column = detector->relearned_until = 0;
}
