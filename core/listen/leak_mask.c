#include "core/listen/leak_mask.h"

#include "core/listen/copy_fit.h"
#include "core/memory.h"

#include <stdlib.h>

enum {
    EARLY_COLUMNS = 3,  /* A leak is expected this much early, since the lag is not exact. */
    HELD_COLUMNS = 6,   /* It is then expected for this long. */
    TONE_COLUMNS = 121, /* A tone that has lasted this long when a leak arrives is no part of it. */
    FLOOR_COLUMNS = 64, /* The noise of each band is looked up once in so many columns. */
    NEAR_COLUMNS = 4,   /* The two microphones' levels are compared within this reach. */
};
/* After HELD_COLUMNS an expectation dies away like a long echo, by this factor in each column. It
 * stays only while the cell does ring: within a factor of the cell's own fading peak. */
static const float echo_decay = 0.96F;
static const float ringing_factor = 6;
static const float ringing_decay = 0.7F;
static const float audible_snr = 8;
/* An earlier tone is left alone while its bin stays within this factor of the power that it has
 * had. */
static const float tone_factor = 8;
static const float tone_learning = 0.02F;
/* Echo, and the way that the animal faces, make a copy this much louder than usual. */
static const float headroom_db = 8;
/* A copy can be this much louder again. Such cells are left, so that they cut up no call, and a
 * call that has little else is then turned down as a whole. */
static const float doubt_db = 4;
static const double min_doubtful_share = 0.75;
/* A leak masks nothing once its sound has been absent here for a few columns.
 * That happens after a playback which all the cages heard, until the proof has lapsed. */
static const float absence_learning = 0.35F;
static const float max_absence = 0.7F;

struct leak_mask {
    struct spectrogram *cleaned;
    /* It copies a column before that is cleaned, and has the column's limits in place of noise. */
    struct spectrogram *raw;
    const struct recent_sound *sound;
    /* Each has a value for every bin. Power up to the limit may be a leak. */
    float *limits, *held_columns, *ringing, *taken;
    float *own;       /* The power of a tone that was here before the leak, and still is; or 0. */
    int32_t *sources; /* The place of the leak that has set the limit. */
    float floors_db[ENVELOPE_BANDS]; /* The lowest noise in each band. */
    uint64_t floors_column;
    /* This microphone's envelope around the column, for the words that have been needed so far. */
    struct envelope own_near;
    unsigned own_words;
    struct span expected;                   /* All the bins that have a limit lie in this range. */
    uint16_t band_bins[ENVELOPE_BANDS + 1]; /* The first bin of each band of the envelope. */
};

struct leak_mask *leak_mask_create(struct spectrogram *spectrogram, struct recent_sound *sound)
{
    struct leak_mask *mask = NEW(struct leak_mask);
    size_t n_bins = spectrogram->n_bins;
    *mask = (struct leak_mask){
        spectrogram, spectrogram_like(spectrogram, spectrogram->kept_columns), sound,
        .limits = NEW_ROWS(5 * n_bins), .sources = NEW_ARRAY(int32_t, n_bins)};
    mask->held_columns = mask->limits + n_bins;
    mask->ringing = mask->limits + 2 * n_bins;
    mask->taken = mask->limits + 3 * n_bins;
    mask->own = mask->limits + 4 * n_bins;
    for (size_t band = 0; band <= ENVELOPE_BANDS; band++)
        mask->band_bins[band] = (uint16_t)clamp(
            floor((ENVELOPE_LOW_HZ + ENVELOPE_BAND_HZ * (double)band) / spectrogram->bin_hz) + 1,
            (double)spectrogram->low_bin, (double)spectrogram->high_bin);
    mask->raw->original = spectrogram;
    mask->floors_column = UINT64_MAX / 2;
    sound->spectrogram = mask->raw;
    return mask;
}

void leak_mask_destroy(struct leak_mask *mask)
{
    if (!mask)
        return;
    spectrogram_destroy(mask->raw);
    free(mask->limits);
    free(mask->sources);
    free(mask);
}

void leak_mask_keep(struct leak_mask *mask, uint64_t first_column)
{
    spectrogram_follow(mask->raw, first_column);
}

/* Returns the power that this bin has held since well before the column, if that is audible. */
static float earlier_tone(const struct leak_mask *mask, uint64_t column, size_t bin)
{
    float audible = audible_snr * mask->sound->noise_floor[bin];
    float least = column > TONE_COLUMNS ? INFINITY : 0;
    for (size_t back = 1; back <= TONE_COLUMNS && least > audible; back += TONE_COLUMNS / 4)
        least = smaller(least, spectrogram_column(mask->cleaned, column - back).power[bin]);
    return least > audible ? least : 0;
}

static void expect_in_band(struct leak_mask *mask, uint64_t column, size_t band, float level_db,
                           int32_t source)
{
    size_t first = mask->band_bins[band], end = mask->band_bins[band + 1];
    float limit = 0x1p-60F * quick_exp2((float)clamp(level_db / DB_PER_DOUBLING + 60, 0, 126));
    for (size_t bin = first; bin < end; bin++)
        if (limit >= larger(mask->limits[bin], mask->sound->noise_floor[bin])) {
            if (mask->limits[bin] == 0)
                mask->own[bin] = earlier_tone(mask, column, bin);
            mask->limits[bin] = limit;
            mask->held_columns[bin] = HELD_COLUMNS;
            mask->sources[bin] = source;
            mask->expected =
                (struct span){mask->expected.end ? size_min(mask->expected.first, bin) : bin,
                              size_max(mask->expected.end, bin + 1)};
        }
}

/* Most of a far neighbour's sound arrives below the noise. This lists the other bands, and leaves
 * in `words` only the words that have one. */
static size_t list_audible_bands(const struct leak_mask *mask, const struct envelope *theirs,
                                 float ceiling_db, unsigned *words, uint8_t *bands)
{
    size_t n = 0;
    unsigned left = *words;
    for (*words = 0; left; left &= left - 1) {
        size_t first = WORD_BANDS * (size_t)__builtin_ctz(left), n_before = n;
        for (size_t band = first; band < first + WORD_BANDS; band++) {
            bands[n] = (uint8_t)band;
            n += (theirs->levels[band] > 0) &
                 ((float)theirs->levels[band] / 2 + LOWEST_LEVEL_DB + ceiling_db >=
                  mask->floors_db[band]);
        }
        *words |= n > n_before ? left & -left : 0;
    }
    return n;
}

static void find_floors(struct leak_mask *mask)
{
    for (size_t band = 0; band < ENVELOPE_BANDS; band++) {
        float lowest = 1e30F;
        for (size_t bin = mask->band_bins[band]; bin < mask->band_bins[band + 1]; bin++)
            lowest = smaller(lowest, mask->sound->noise_floor[bin]);
        mask->floors_db[band] = DB_PER_DOUBLING * quick_log2(lowest);
    }
}

/* A band of the neighbour's sound is expected here, unless it is too loud here to be a copy. In
 * that case the neighbour has the copy, which would mask the weak parts of this cage's own call. */
static void expect_leak(struct leak_mask *mask, struct leak *leak, uint64_t column, int32_t source)
{
    const struct recent_sound *sound = mask->sound;
    const struct peak_log *log = leak->coupling.from->log;
    uint64_t ahead = size_min(column + EARLY_COLUMNS, mask->raw->n_columns - 1);
    int64_t there = coupled_column(sound, &leak->coupling, peak_log_clock(log), ahead);
    struct envelope theirs = {0};
    unsigned words = peak_log_raise_envelope(log, there, there, UINT16_MAX, &theirs);
    float ceiling_db = leak->coupling.level_db + headroom_db;
    uint8_t bands[ENVELOPE_BANDS] = {0};
    size_t n_bands = words ? list_audible_bands(mask, &theirs, ceiling_db, &words, bands) : 0;
    bool is_absent = n_bands && copy_fit_is_absent(sound, &leak->coupling, there, ahead);
    leak->absence += absence_learning * ((float)is_absent - leak->absence);
    leak->n_absent_columns = leak->absence > max_absence ? leak->n_absent_columns + 1 : 0;
    if (!n_bands || leak->n_absent_columns)
        return;

    struct envelope theirs_near = {0};
    peak_log_raise_envelope(log, there - NEAR_COLUMNS, there + NEAR_COLUMNS, words, &theirs_near);
    int64_t here = sound->first_logged + (int64_t)ahead;
    if (words & ~mask->own_words)
        peak_log_raise_envelope(sound->log, here - NEAR_COLUMNS, here + NEAR_COLUMNS,
                                words & ~mask->own_words, &mask->own_near);
    mask->own_words |= words;
    float max_db = smaller(ceiling_db + doubt_db, leak->even_db);
    for (const uint8_t *band = bands; band < bands + n_bands; band++)
        if ((float)(mask->own_near.levels[*band] - theirs_near.levels[*band]) / 2 <= max_db)
            expect_in_band(mask, column, *band,
                           (float)theirs.levels[*band] / 2 + LOWEST_LEVEL_DB + ceiling_db, source);
}

/* Returns whether a cell that it has taken stood out from the noise. */
VECTORISED static bool clean_cells(struct leak_mask *mask, float *power, float *applied_limits)
{
    const float *noise_floor = mask->sound->noise_floor;
    float *limits = mask->limits, *held_columns = mask->held_columns, *ringing = mask->ringing;
    float *taken = mask->taken, *own = mask->own;
    int32_t n_audible = 0, n_expected = 0;
    /* Whole groups of bins suit the vectors, and the extra ones have no limit. */
    size_t first = mask->expected.first / SPECTROGRAM_BIN_GROUP * SPECTROGRAM_BIN_GROUP;
    size_t end = round_up(mask->expected.end, SPECTROGRAM_BIN_GROUP);
#pragma omp simd reduction(+ : n_audible, n_expected)
    for (size_t bin = first; bin < end; bin++) {
        float limit = limits[bin], heard = power[bin], floor = noise_floor[bin];
        ringing[bin] = larger(heard - 2 * floor, ringing_decay * ringing[bin]);
        float tone = tone_factor * ringing[bin] > own[bin] ? own[bin] : 0;
        int32_t is_own = heard < tone_factor * tone;
        own[bin] = is_own ? tone + tone_learning * (heard - tone) : tone;
        applied_limits[bin] = is_own ? 0 : limit;
        int32_t is_taken = heard < applied_limits[bin];
        int32_t is_audible = is_taken & (heard > audible_snr * floor);
        n_audible += is_audible;
        taken[bin] = is_audible ? heard : 0;
        power[bin] = is_taken ? floor : heard;
        held_columns[bin] -= 1;
        float faded = smaller(echo_decay * limit, ringing_factor * ringing[bin]);
        limit = held_columns[bin] > 0 ? limit : faded;
        limits[bin] = limit > floor ? limit : 0;
        ringing[bin] = limit > floor ? ringing[bin] : 0;
        n_expected += limit > floor;
    }
    if (!n_expected)
        mask->expected.end = 0;
    return n_audible;
}

int leak_mask_clean(struct leak_mask *mask, uint64_t column, struct leak *const *leaks,
                    size_t n_leaks)
{
    if (column - mask->floors_column >= FLOOR_COLUMNS) {
        find_floors(mask);
        mask->floors_column = column;
    }
    mask->own_near = (struct envelope){0};
    mask->own_words = 0;
    for (int i = 0; i < (int)n_leaks; i++)
        expect_leak(mask, leaks[i], column, i);
    if (!mask->expected.end)
        return -1;
    size_t n_bins = mask->raw->n_bins;
    struct column raw = spectrogram_column_with_own_noise(mask->raw, column);
    memset(raw.noise, 0, n_bins * sizeof(float));
    struct span bins = mask->expected;
    if (!clean_cells(mask, spectrogram_column(mask->cleaned, column).power, raw.noise))
        return -1;
    return mask->sources[bins.first + vector_peak(mask->taken + bins.first, span_length(bins))];
}

void leak_mask_forget(struct leak_mask *mask)
{
    memset(mask->limits, 0, mask->raw->n_bins * sizeof *mask->limits);
}

bool leak_mask_explains(const struct leak_mask *mask, const struct squeak_call *call,
                        struct span span)
{
    double columns_per_point = call->contour_step_ms / mask->raw->hop_ms;
    float factor = (float)db_to_power(doubt_db);
    double n_voiced = 0, n_doubtful = 0;
    for (size_t i = 0; i < call->n_contour; i++) {
        size_t bin = isnan(call->contour_hz[i]) ? 0 : recent_bin(mask->sound, call->contour_hz[i]);
        if (!bin)
            continue;
        struct column raw = spectrogram_column(
            mask->raw, span.first + (uint64_t)lround((double)i * columns_per_point));
        n_voiced++;
        n_doubtful +=
            raw.power[bin] <= factor * raw.noise[bin - 1 + vector_peak(raw.noise + bin - 1, 3)];
    }
    return n_doubtful > min_doubtful_share * n_voiced;
}

VECTORISED static void keep_taken_cells(const struct leak_mask *mask, uint64_t column,
                                        struct column to)
{
    const float *noise_floor = mask->sound->noise_floor;
    const float *raw = spectrogram_column(mask->raw, column).power;
    struct column cleaned = spectrogram_column(mask->cleaned, column);
    size_t n_bins = mask->raw->n_bins;
#pragma omp simd
    for (size_t bin = 0; bin < n_bins; bin++) {
        float floor = noise_floor[bin], heard = raw[bin];
        to.power[bin] = cleaned.power[bin] == heard ? floor : heard;
    }
    *to.peak = *cleaned.peak;
    *to.flat_share = *cleaned.flat_share;
}

struct squeak_call *leak_mask_describe(const struct leak_mask *mask,
                                       const struct detector_config *config, struct span span)
{
    struct spectrogram *taken = spectrogram_like(mask->raw, span_length(span));
    for (uint64_t column = span.first; column < span.end; column++)
        keep_taken_cells(mask, column, spectrogram_column(taken, column));
    memcpy(taken->shared_noise, mask->sound->noise_floor, taken->n_bins * sizeof(float));
    struct squeak_call *call = call_describe(config, taken, spectrogram_segment_of(taken, span));
    spectrogram_destroy(taken);
    return call;
}
