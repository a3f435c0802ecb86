#include "daemon/proofreading/excerpts.h"

#include "core/numbers.h"
#include "core/spectrum/spectrogram.h"
#include "core/spectrum/speech.h"
#include "daemon/audio/samples.h"

#include <stdlib.h>

enum {
    MAX_COLUMNS = 256,
    MAX_ROWS = 256,
    MAX_TILE_S = 10,
    MAX_AUDIO_FRAMES = 1 << 20,
    LOWEST_DB = -160, /* of cell 0, which also stands for no audio */
};
static const double speech_top_hz = 15e3;
static const double song_top_hz = 12e3;
static const double whistle_top_hz = 130e3;
/* In which the speech filter settles, so that an abrupt start lets nothing through. */
static const double settling_s = 0.02;

/* The caller frees them. */
static float *read_frames(struct recording_audio *audio, int64_t first_frame, size_t n_frames)
{
    uint32_t rate_hz = audio->recording->rate_hz;
    size_t n_before = (size_t)(settling_s * rate_hz);
    float *samples = NEW_ARRAY(float, n_before + n_frames);
    track_read_padded(audio->track, first_frame - (int64_t)n_before, samples, n_before + n_frames);
    if (recording_audio_hides_speech(audio)) {
        struct speech_filter filter = speech_filter_start(rate_hz);
        speech_filter_apply(&filter, samples, n_before + n_frames);
    }
    return memmove(samples, samples + n_before, n_frames * sizeof *samples);
}

struct tile {
    size_t n_columns, n_rows;
    size_t first_bin, bins_per_row;
    float powers[MAX_COLUMNS][MAX_ROWS];
    size_t n_windows[MAX_COLUMNS];
};

static void choose_rows(struct tile *tile, const struct recording_audio *audio,
                        const struct spectrogram *spectrogram)
{
    const struct detector_config *config = &audio->cage.detector;
    bool is_song = config->kind == CALL_SONG;
    double low_hz = is_song                               ? 0
                    : recording_audio_hides_speech(audio) ? speech_top_hz
                                                          : fmin(speech_top_hz, config->low_hz);
    double high_hz = fmax(is_song ? song_top_hz : whistle_top_hz, config->high_hz);
    size_t end_bin =
        size_min((size_t)(high_hz / spectrogram->bin_hz), spectrogram->window_frames / 2);
    tile->first_bin = size_min((size_t)ceil(low_hz / spectrogram->bin_hz), end_bin - 1);
    tile->bins_per_row = (end_bin - tile->first_bin + MAX_ROWS - 1) / MAX_ROWS;
    tile->n_rows = (end_bin - tile->first_bin) / tile->bins_per_row;
}

static void add_window(struct tile *tile, size_t column, const float *powers)
{
    powers += tile->first_bin;
    for (size_t row = 0; row < tile->n_rows; row++)
        for (size_t i = 0; i < tile->bins_per_row; i++)
            tile->powers[column][row] += *powers++;
    tile->n_windows[column]++;
}

/* Each column is the mean of the windows whose middles lie in it, so noise is alike at any zoom. */
static void draw(struct tile *tile, struct recording_audio *audio, struct spectrogram *spectrogram,
                 struct interval span)
{
    size_t hop = spectrogram->hop_frames;
    size_t n_hops =
        (size_t)fmax(1, round((span.offset_s - span.onset_s) * spectrogram->rate_hz / (double)hop));
    size_t n_frames = (n_hops - 1) * hop + spectrogram->window_frames;
    float *samples = read_frames(audio,
                                 llround(span.onset_s * spectrogram->rate_hz) -
                                     (int64_t)(spectrogram->window_frames - hop) / 2,
                                 n_frames);
    tile->n_columns = size_min(n_hops, MAX_COLUMNS);
    for (size_t done = 0, n_added = 0; done < n_frames;) {
        done += spectrogram_feed(spectrogram, samples + done, n_frames - done);
        for (; n_added < size_min(spectrogram->n_columns, n_hops); n_added++)
            add_window(tile, n_added * tile->n_columns / n_hops,
                       spectrogram_column(spectrogram, n_added).power);
    }
    free(samples);
}

bool excerpt_add_spectrogram(struct recording_audio *audio, struct interval span, cJSON *reply,
                             struct refusal *refusal)
{
    if (span.offset_s - span.onset_s > MAX_TILE_S)
        return refuse(refusal, "bad_field", "ask for at most %d s at a time", MAX_TILE_S);
    const struct detector_config *config = &audio->cage.detector;
    struct spectrogram *spectrogram =
        spectrogram_create(config, audio->recording->rate_hz, 4 * config->hop_ms);
    struct tile *tile = NEW(struct tile);
    choose_rows(tile, audio, spectrogram);
    draw(tile, audio, spectrogram, span);
    uint8_t *cells = NEW_ARRAY(uint8_t, tile->n_columns * tile->n_rows);
    for (size_t column = 0; column < tile->n_columns; column++)
        for (size_t row = 0; row < tile->n_rows; row++) {
            float power = tile->powers[column][row] / (float)tile->n_windows[column];
            cells[column * tile->n_rows + row] =
                (uint8_t)clamp(round(power_to_db(power)) - LOWEST_DB, 0, UINT8_MAX);
        }
    double low_hz = ((double)tile->first_bin - 0.5) * spectrogram->bin_hz;
    json_add_rounded(reply, "low_hz", low_hz, 0);
    json_add_rounded(reply, "high_hz",
                     low_hz + (double)(tile->n_rows * tile->bins_per_row) * spectrogram->bin_hz, 0);
    json_add_whole(reply, "rows", tile->n_rows);
    json_add_bytes(reply, "cells", cells, tile->n_columns * tile->n_rows);
    free(cells);
    free(tile);
    spectrogram_destroy(spectrogram);
    return true;
}

bool excerpt_add_audio(struct recording_audio *audio, struct interval span, cJSON *reply,
                       struct refusal *refusal)
{
    uint32_t rate_hz = audio->recording->rate_hz;
    size_t n_frames = (size_t)ceil((span.offset_s - span.onset_s) * rate_hz);
    if (n_frames > MAX_AUDIO_FRAMES)
        return refuse(refusal, "bad_field", "ask for at most %.1f s at a time",
                      floor(10.0 * MAX_AUDIO_FRAMES / rate_hz) / 10);
    float *samples = read_frames(audio, llround(span.onset_s * rate_hz), n_frames);
    short *rounded_samples = NEW_ARRAY(short, n_frames);
    samples_to_16_bits(samples, n_frames, rounded_samples);
    json_add_whole(reply, "rate_hz", rate_hz);
    json_add_bytes(reply, "samples", rounded_samples, n_frames * sizeof *rounded_samples);
    free(rounded_samples);
    free(samples);
    return true;
}
