/* The latest columns of a stream's short-time Fourier transform. Use from one thread at a time.
 *
 * Column c is the Hann-windowed spectrum from first_frame + c * hop_frames on. Window and hop are
 * set in time, so bins are about equally wide at every sample rate. Power is scaled so that the
 * bins of a full-scale sine add up to 1.
 *
 * A recording of whistles is mostly quiet, and every second column is enough to see that. The
 * windows of these coarse columns still overlap by half, so they weigh all samples alike. Only they
 * are transformed as the audio comes. Any other is transformed when it is first read. If that is
 * more than PENDING_COLUMNS later, its audio is gone, and it is a copy of the coarse column after
 * it.
 *
 * Memory follows the same need. A column has a row for its power once it has been transformed, and
 * one for its noise once it has been searched in full. All other columns share one row of noise,
 * which is that of the latest coarse search. */
#pragma once
#include "core/numbers.h"
#include "core/spectrum/detector_config.h"
#include "core/squeak.h"

#include <stddef.h>
#include <stdint.h>

enum {
    /* A detector looks this much further back than the longest call and its gap, for a candidate's
     * lead and for the rounding of a given segment. */
    SPARE_MS = 50,
    PENDING_COLUMNS = 256,
    SPECTROGRAM_BIN_GROUP = 8, /* n_bins is a multiple of this, and columns are aligned to it */
};
#define HANN_NOISE_BANDWIDTH_BINS 1.5

struct transform;
struct row_pool;

/* Each is NULL until it is needed. The row of power ends in the column's peak and flat share. */
struct column_rows {
    float *power, *noise;
};

struct spectrogram {
    uint32_t rate_hz;
    size_t window_frames, hop_frames;
    double bin_hz, hop_ms;
    size_t n_bins;            /* from 0 Hz to half the rate */
    size_t low_bin, high_bin; /* the detector's band; high_bin is just past it */
    uint64_t first_frame;     /* the stream's frame at which column 0 begins */
    uint64_t n_columns;       /* made so far */
    size_t kept_columns;      /* how many of the latest can be read */
    size_t coarse_stride;     /* It is 2 for whistles, and 1 for song. */
    struct column_rows *rows; /* Those of a column are at its number modulo kept_columns. */
    float *shared_noise;
    struct row_pool *pool;
    struct transform *transform; /* It is NULL in a spectrogram that is fed no audio. */
    /* If set, columns are copied from this one. Where there is a transform, only the coarse ones
     * are, and another thread has fed it the same audio. */
    const struct spectrogram *original;
};

struct column {
    float *power;
    float *noise;      /* the power that the detector expects without a call */
    float *peak;       /* one value: the largest absolute sample of the hop */
    float *flat_share; /* one value: the share of the hop's samples that are nearly as large */
};

/* The columns from first up to, but not including, end. */
struct span {
    uint64_t first, end;
};

size_t spectrogram_hop_frames(const struct detector_config *config, uint32_t rate_hz);

struct spectrogram *spectrogram_create(const struct detector_config *config, uint32_t rate_hz,
                                       double kept_ms);
void spectrogram_destroy(struct spectrogram *spectrogram);

/* Takes frames until they complete a column, or run out. Returns how many it took. */
size_t spectrogram_feed(struct spectrogram *spectrogram, const float *samples, size_t n_frames);

/* Forgets all audio. The next column is number 0, and begins at this frame of the stream. */
void spectrogram_reset(struct spectrogram *spectrogram, uint64_t first_frame);

/* Returns whether the column is one of every `stride`, which is a power of two. */
static inline bool is_on_stride(uint64_t column, size_t stride)
{
    return !(column & (stride - 1));
}

/* This is for spectrogram_column. It fills a pending column's row of power, and returns that. */
__attribute__((returns_nonnull)) float *
spectrogram_make_pending(const struct spectrogram *spectrogram, uint64_t column);

static inline struct column spectrogram_column(const struct spectrogram *spectrogram,
                                               uint64_t column)
{
    const struct column_rows *rows = &spectrogram->rows[column % spectrogram->kept_columns];
    float *power = rows->power ? rows->power : spectrogram_make_pending(spectrogram, column);
    return (struct column){.power = power,
                           .noise = rows->noise ? rows->noise : spectrogram->shared_noise,
                           .peak = power + spectrogram->n_bins + 1,
                           .flat_share = power + spectrogram->n_bins + 2};
}

/* Returns the column with a row of noise of its own, which the caller must fill. */
struct column spectrogram_column_with_own_noise(const struct spectrogram *spectrogram,
                                                uint64_t column);

/* Returns a spectrogram of the same form that is fed no audio, for the caller to change. Its noise
 * is 0. So is its power, unless the caller sets an original. */
struct spectrogram *spectrogram_like(const struct spectrogram *spectrogram, size_t kept_columns);

/* Brings a spectrogram from spectrogram_like up to its original, whose columns are new from this
 * one on. */
void spectrogram_follow(struct spectrogram *spectrogram, uint64_t first_column);

/* The earliest column that will still be there once the next has been made. */
static inline uint64_t spectrogram_oldest_column(const struct spectrogram *spectrogram)
{
    return size_less(spectrogram->n_columns, spectrogram->kept_columns - 1);
}

/* Whether it is digital silence. */
static inline bool spectrogram_is_silent(const struct spectrogram *spectrogram, uint64_t column)
{
    return *spectrogram_column(spectrogram, column).peak == 0;
}

/* The nearest whole number of columns, at least one. */
size_t spectrogram_columns_in(const struct spectrogram *spectrogram, double duration_ms);

/* A column stands for the hop in the middle of its window. Returns the frame where that begins. */
uint64_t spectrogram_frame_of(const struct spectrogram *spectrogram, uint64_t column);

/* Returns all the frames that the column was made from. */
static inline struct squeak_segment spectrogram_window_of(const struct spectrogram *spectrogram,
                                                          uint64_t column)
{
    uint64_t first = spectrogram->first_frame + column * spectrogram->hop_frames;
    return (struct squeak_segment){first, first + spectrogram->window_frames};
}

/* These convert between a sound's columns and its frames. A sound in column 0 may have begun at any
 * time, and is dated to the first frame. The span of any frames has at least one column. */
struct squeak_segment spectrogram_segment_of(const struct spectrogram *spectrogram,
                                             struct span span);
struct span spectrogram_span_of(const struct spectrogram *spectrogram,
                                struct squeak_segment frames);

static inline size_t span_length(struct span span)
{
    return (size_t)(span.end - span.first);
}
