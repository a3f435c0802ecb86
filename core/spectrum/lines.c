#include "core/spectrum/lines.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

enum {
    MAX_TRACKS = 24,
    MAX_PEAKS = 32,
    /* A peak's "sides", with which it is compared, are the bins at these distances from it. */
    NEAREST_SIDE_BIN = 5,
    FARTHEST_SIDE_BIN = 8,
    PEAK_REACH_BINS = 3, /* a peak's power is summed over this many bins on each side */
    SKIRT_BINS = 16,     /* at this distance, a tone's leakage is 80 dB down */
    /* A track ends after missing more blocks in a row than these. The first limit lets the silence
     * between two calls end a track. The second is for a track that is steadier in pitch than any
     * animal, and the third for a confirmed line, which may fade for longer. With song it may
     * not, or it would take up a harmonic of the next bout. */
    MAX_MISSES = 1,
    MAX_STEADY_MISSES = 4,
    MAX_LINE_MISSES = 60,
    MAX_COASTING_BLOCKS = 8,
    SETTLED_BLOCKS = 4, /* after this many blocks, a track's power is trusted */
};
static const double block_ms = 16;
/* A peak needs these ratios of power over its sides to begin a track, and to continue one. Plain
 * noise begins a track now and then, but cannot keep one going. */
static const float min_new_peak_snr = 1.9F;
static const float min_peak_snr = 1.5F;
/* A line may fade for so long that noise would keep it going for ever. It therefore needs, now and
 * then, a peak that could begin a track or that has this ratio over its quieter side. */
static const float min_clear_peak_snr = 2.5F;
static const float max_step_bins = 3;
static const float max_steady_drift_bins = 0.3F;
/* A peak continues a track only between these multiples of the track's power. A fainter peak is the
 * echo of a call that has ended, and a louder one is a call that passes over the line. */
static const float min_power_share = 0.01F;
static const float max_power_ratio = 5;
/* A track takes a peak only if the peak's sides are within this ratio of the track's quiet_side.
 * Otherwise the track would wander off among a bird's harmonics. */
static const float max_side_ratio = 4;
static const float own_side_share = 3e-4F; /* share of its power that a line leaks to its sides */
static const float side_growth = 1.02F;
/* A track's power changes by at most these factors in a block. It rises fast and falls slowly so
 * that it follows the line's loud moments, which are what would be taken for calls. */
static const float max_power_growth = 1.3F;
static const float power_decay = 0.99F;
static const float usual_learning = 0.02F;
static const float step_decay = 0.98F;
/* The background is raised to this share of a line's power in each bin within its half-width. */
static const float masking_share = 0.5F;
static const float min_half_width_bins = 1.2F;
/* The noise floor already covers a line if it holds this share of the line's usual power. */
static const float steady_share = 0.1F;
/* A line matters to song if it adds this much to the band's mean SNR. */
static const float min_song_lift = 5;
static const float half_width_steps = 1.5F;
/* A track that fades out in more than this share of its columns is a trill, and not a line. */
static const double max_gap_share = 0.04;
static const double early_share = 0.75;

struct peak {
    float bin, power, side;
    bool can_begin, is_clear, is_taken;
};

struct track {
    bool is_alive, is_line;
    bool is_fixed; /* given by lines_add */
    uint64_t first_block;
    size_t n_blocks, n_misses, max_misses, n_covered;
    size_t n_unclear; /* So many blocks have passed since a clear peak, unless it was covered. */
    float first_bin, bin, power, step_bins;
    float usual_power; /* a slow geometric mean */
    float quiet_side;  /* the least power that has been beside it lately */
    float *bins;       /* the track's position in each kept block */
};

struct lines {
    const struct spectrogram *spectrogram;
    size_t stride, block_columns, kept_blocks, line_blocks;
    bool is_for_song;
    uint64_t n_blocks;
    float *sum, *block;
    uint8_t *is_likely; /* for each bin of the block, whether it may be a peak */
    struct track tracks[MAX_TRACKS];
    size_t n_lines;

    float *mask, *background;
    uint64_t masked_block; /* the block that the mask was made for; UINT64_MAX if out of date */
};

struct lines *lines_create(const struct spectrogram *spectrogram,
                           const struct detector_config *config, size_t stride)
{
    struct lines *self = NEW(struct lines);
    self->spectrogram = spectrogram;
    self->stride = stride;
    self->block_columns = round_up(spectrogram_columns_in(spectrogram, block_ms), stride);
    /* This does not follow the spectrogram's length, or a rack would change which calls are lines.
     */
    self->kept_blocks =
        spectrogram_columns_in(spectrogram, config->max_duration_ms + config->gap_ms + SPARE_MS) /
            self->block_columns +
        2;
    self->line_blocks =
        spectrogram_columns_in(spectrogram, config->max_duration_ms) / self->block_columns + 3;
    self->is_for_song = config->kind == CALL_SONG;
    self->sum = NEW_ROWS(spectrogram->n_bins);
    self->block = NEW_ROWS(spectrogram->n_bins);
    self->is_likely = NEW_ARRAY(uint8_t, spectrogram->n_bins);
    self->mask = NEW_ROWS(spectrogram->n_bins);
    self->background = NEW_ROWS(spectrogram->n_bins);
    for (size_t i = 0; i < MAX_TRACKS; i++)
        self->tracks[i].bins = NEW_ARRAY(float, self->kept_blocks);
    return self;
}

void lines_destroy(struct lines *lines)
{
    for (size_t i = 0; i < MAX_TRACKS; i++)
        free(lines->tracks[i].bins);
    free(lines->sum);
    free(lines->block);
    free(lines->is_likely);
    free(lines->mask);
    free(lines->background);
    free(lines);
}

static void note_change(struct lines *self)
{
    self->masked_block = UINT64_MAX;
    self->n_lines = 0;
    for (const struct track *track = self->tracks; track < self->tracks + MAX_TRACKS; track++)
        self->n_lines += track->is_alive && track->is_line;
}

void lines_restart(struct lines *lines)
{
    memset(lines->sum, 0, lines->spectrogram->n_bins * sizeof(float));
    lines->n_blocks = 0;
    for (struct track *track = lines->tracks; track < lines->tracks + MAX_TRACKS; track++) {
        track->is_alive &= track->is_line;
        track->first_block = 0;
    }
    note_change(lines);
}

static float side_power(const struct lines *self, size_t bin, long direction)
{
    /* If this side runs off the end of the spectrum, the opposite side is used. */
    long farthest = (long)bin + direction * FARTHEST_SIDE_BIN;
    if (farthest < 2 || farthest >= (long)self->spectrogram->window_frames / 2)
        direction = -direction;
    float sum = 0;
    for (long step = NEAREST_SIDE_BIN; step <= FARTHEST_SIDE_BIN; step++)
        sum += self->block[(long)bin + direction * step];
    return sum / (FARTHEST_SIDE_BIN - NEAREST_SIDE_BIN + 1);
}

static struct peak peak_at(const struct lines *self, size_t bin, float side)
{
    float power = 1e-30F;
    float moment = 0;
    size_t end = size_min(bin + PEAK_REACH_BINS + 1, self->spectrogram->n_bins);
    for (size_t near = size_max(2, size_less(bin, PEAK_REACH_BINS)); near < end; near++) {
        float excess = positive_part(self->block[near] - side);
        power += excess;
        moment += excess * ((float)near - (float)bin);
    }
    return (struct peak){.bin = (float)bin + moment / power, .power = power, .side = side};
}

/* A quick test, which every peak passes and little else does. Near the ends all bins pass. */
VECTORISED static void mark_likely_peaks(const float *block, size_t n_bins,
                                         uint8_t *restrict is_likely)
{
    memset(is_likely, 1, n_bins);
#pragma omp simd
    for (size_t bin = FARTHEST_SIDE_BIN + 2; bin < n_bins - FARTHEST_SIDE_BIN; bin++) {
        float below = 0, above = 0;
        for (size_t step = NEAREST_SIDE_BIN; step <= FARTHEST_SIDE_BIN; step++) {
            below += block[bin - step];
            above += block[bin + step];
        }
        float power = 0.5F * block[bin] + 0.25F * (block[bin - 1] + block[bin + 1]);
        int32_t stands_out = (FARTHEST_SIDE_BIN - NEAREST_SIDE_BIN + 1) * power >=
                             min_peak_snr * smaller(below, above);
        int32_t is_highest = block[bin] >= larger(block[bin - 1], block[bin + 1]);
        is_likely[bin] = (uint8_t)(stands_out & is_highest);
    }
}

static size_t find_peaks(const struct lines *self, struct peak *peaks)
{
    const struct spectrogram *spectrogram = self->spectrogram;
    const float *block = self->block;
    size_t count = 0;
    if (spectrogram->window_frames / 2 < 2 * FARTHEST_SIDE_BIN + 3)
        return 0;
    mark_likely_peaks(block, spectrogram->window_frames / 2, self->is_likely);
    /* A line just outside the band reaches into it. */
    const uint8_t *next =
        self->is_likely + size_max(2, size_less(spectrogram->low_bin, PEAK_REACH_BINS));
    const uint8_t *end = self->is_likely + spectrogram->high_bin;
    for (; count < MAX_PEAKS && (next = memchr(next, 1, (size_t)(end - next))); next++) {
        size_t bin = (size_t)(next - self->is_likely);
        if (block[bin] <= block[bin - 1] || block[bin] < block[bin + 1])
            continue;
        float power = 0.5F * block[bin] + 0.25F * (block[bin - 1] + block[bin + 1]);
        float below = side_power(self, bin, -1);
        float above = side_power(self, bin, 1);
        if (power <= min_peak_snr * smaller(below, above))
            continue;
        struct peak *peak = &peaks[count++];
        *peak = peak_at(self, bin, smaller(below, above));
        peak->can_begin = power > min_new_peak_snr * larger(below, above);
        peak->is_clear = peak->can_begin || power > min_clear_peak_snr * peak->side;
    }
    return count;
}

static struct peak *find_next_peak(const struct track *track, struct peak *peaks, size_t n_peaks)
{
    struct peak *nearest = NULL;
    float lowest_cost = INFINITY;
    /* A track may have moved while a louder sound covered it, so the search widens. */
    float reach_bins =
        track->is_fixed ? 1
                        : max_step_bins + track->step_bins * (float)size_min(track->n_covered,
                                                                             MAX_COASTING_BLOCKS);
    float max_side =
        larger(max_side_ratio * track->quiet_side, own_side_share * track->usual_power);
    for (struct peak *peak = peaks; peak < peaks + n_peaks; peak++) {
        float distance = fabsf(peak->bin - track->bin);
        float ratio = peak->power / track->power;
        if (peak->is_taken || distance > reach_bins || ratio < min_power_share ||
            peak->side > max_side || (ratio > max_power_ratio && track->n_blocks >= SETTLED_BLOCKS))
            continue;
        float cost = distance + fabsf(quick_log2(ratio));
        if (cost < lowest_cost) {
            lowest_cost = cost;
            nearest = peak;
        }
    }
    return nearest;
}

/* Whether a call or a click at the track's frequency is loud enough to hide the track. */
static bool is_covered(const struct lines *self, const struct track *track)
{
    size_t bin = (size_t)(track->bin + 0.5F);
    return track->n_blocks >= SETTLED_BLOCKS && track->n_covered < self->line_blocks &&
           peak_at(self, bin, 2 * track->quiet_side).power > track->power;
}

static void follow(struct lines *self, struct track *track, struct peak *peak)
{
    track->quiet_side *= side_growth;
    if (peak) {
        peak->is_taken = true;
        track->quiet_side = smaller(track->quiet_side, peak->side);
        float step_bins = fabsf(peak->bin - track->bin) / (float)(1 + track->n_covered);
        track->step_bins = larger(step_decay * track->step_bins, step_bins);
        track->bin = track->is_fixed ? track->bin : peak->bin;
        float growth = track->n_blocks < SETTLED_BLOCKS ? INFINITY : max_power_growth;
        track->power =
            larger(power_decay * track->power, smaller(peak->power, growth * track->power));
        float weight = larger(1 / (float)(track->n_blocks + 1), usual_learning);
        track->usual_power *= powf(peak->power / track->usual_power, weight);
        if (!track->is_fixed)
            track->power = smaller(track->power, max_power_ratio * track->usual_power);
        track->n_misses = track->n_covered = 0;
        track->n_blocks++;
    } else if (!track->is_fixed && is_covered(self, track)) {
        track->n_covered++;
    } else {
        bool is_steady =
            track->n_blocks > 1 && fabsf(track->bin - track->first_bin) < max_steady_drift_bins;
        size_t max_misses = track->is_line ? track->max_misses
                            : is_steady    ? MAX_STEADY_MISSES
                                           : MAX_MISSES;
        track->is_alive = ++track->n_misses <= max_misses;
    }
    track->n_unclear = peak && peak->is_clear ? 0 : track->n_unclear + !track->n_covered;
    track->is_alive &=
        !track->is_line || track->n_unclear <= size_max(track->max_misses, MAX_LINE_MISSES);
}

/* Returns NULL if every slot is taken. A new line may take the slot of an unconfirmed track. */
static struct track *begin_track(struct lines *self, struct peak peak, bool is_line)
{
    struct track *chosen = NULL;
    for (struct track *track = self->tracks; track < self->tracks + MAX_TRACKS; track++)
        if (!track->is_alive || (!chosen && is_line && !track->is_line))
            chosen = track;
    if (chosen)
        *chosen =
            (struct track){.is_alive = true,
                           .is_line = is_line,
                           .first_block = self->n_blocks,
                           .n_blocks = 1,
                           .max_misses = self->is_for_song ? MAX_STEADY_MISSES : MAX_LINE_MISSES,
                           .first_bin = peak.bin,
                           .bin = peak.bin,
                           .power = peak.power,
                           .usual_power = peak.power,
                           .quiet_side = peak.side,
                           .bins = chosen->bins};
    return chosen;
}

static float bin_at(const struct lines *self, const struct track *track, uint64_t block)
{
    if (track->is_fixed || block >= self->n_blocks)
        return track->bin;
    uint64_t oldest = size_max(track->first_block, size_less(self->n_blocks, self->kept_blocks));
    return track->bins[size_max(block, oldest) % self->kept_blocks];
}

/* A trill returns to one pitch so quickly that its gaps show only in columns, not in blocks. */
static bool is_trill(const struct lines *self, const struct track *track)
{
    const struct spectrogram *spectrogram = self->spectrogram;
    uint64_t first = size_max((track->first_block + 1) * self->block_columns,
                              size_less(spectrogram->n_columns, spectrogram->kept_columns));
    double n_gaps = 0;
    for (uint64_t column = first; column < spectrogram->n_columns; column++) {
        size_t bin = (size_t)(bin_at(self, track, column / self->block_columns) + 0.5F);
        const float *power = spectrogram_column(spectrogram, column).power;
        n_gaps += power[bin - 1] + power[bin] + power[size_min(bin + 1, spectrogram->n_bins - 1)] <
                  min_power_share * track->power;
    }
    return n_gaps > max_gap_share * (double)(spectrogram->n_columns - first);
}

/* The network hears song through a faint line, which is better left to the noise floor. */
static bool matters_to_song(const struct lines *self, const struct track *track)
{
    const struct spectrogram *spectrogram = self->spectrogram;
    float n_bins = (float)(spectrogram->high_bin - spectrogram->low_bin);
    return track->bin > (float)spectrogram->low_bin + PEAK_REACH_BINS &&
           track->usual_power > min_song_lift * n_bins * track->quiet_side &&
           !is_trill(self, track);
}

/* Makes a line of each track that is min_blocks old and was seen in at least 40% of its blocks.
 * Returns whether there is a new line. */
static bool confirm_tracks(struct lines *self, double min_blocks)
{
    bool has_new = false;
    for (struct track *track = self->tracks; track < self->tracks + MAX_TRACKS; track++) {
        uint64_t age = self->n_blocks - track->first_block;
        if (!track->is_alive || track->is_line || (double)age < min_blocks ||
            5 * track->n_blocks < 2 * age)
            continue;
        track->is_alive = track->is_line = !self->is_for_song || matters_to_song(self, track);
        has_new |= track->is_line;
    }
    note_change(self);
    return has_new;
}

static void track_block(struct lines *self)
{
    struct peak peaks[MAX_PEAKS];
    size_t n_peaks = find_peaks(self, peaks);
    /* Confirmed lines take their peaks first, and the other tracks choose from the rest. */
    for (int are_lines = 1; are_lines >= 0; are_lines--)
        for (struct track *track = self->tracks; track < self->tracks + MAX_TRACKS; track++)
            if (track->is_alive && track->is_line == are_lines)
                follow(self, track, find_next_peak(track, peaks, n_peaks));
    for (const struct peak *peak = peaks; peak < peaks + n_peaks; peak++)
        if (peak->can_begin && !peak->is_taken)
            begin_track(self, *peak, false);
    size_t slot = self->n_blocks++ % self->kept_blocks;
    for (struct track *track = self->tracks; track < self->tracks + MAX_TRACKS; track++)
        if (track->is_alive)
            track->bins[slot] = track->bin;
}

VECTORISED bool lines_update(struct lines *lines)
{
    const struct spectrogram *spectrogram = lines->spectrogram;
    uint64_t column = spectrogram->n_columns - 1;
    size_t n_bins = spectrogram->n_bins;
    float *restrict sum = lines->sum;
    if (is_on_stride(column, lines->stride)) {
        const float *restrict power = spectrogram_column(spectrogram, column).power;
        for (size_t bin = 0; bin < n_bins; bin++)
            sum[bin] += power[bin];
    }
    if (spectrogram->n_columns % lines->block_columns)
        return false;
    float n_summed = (float)lines->block_columns / (float)lines->stride;
    for (size_t bin = 0; bin < n_bins; bin++) {
        lines->block[bin] = sum[bin] / n_summed;
        sum[bin] = 0;
    }
    track_block(lines);
    return confirm_tracks(lines, (double)lines->line_blocks);
}

void lines_confirm_early(struct lines *lines)
{
    confirm_tracks(lines, early_share * (double)lines->line_blocks);
}

void lines_add(struct lines *lines, double pitch_hz, double power, double max_pause_ms)
{
    struct peak peak = {.bin = (float)(pitch_hz / lines->spectrogram->bin_hz),
                        .power = (float)power,
                        .side = INFINITY};
    struct track *track = begin_track(lines, peak, true);
    if (!track)
        return;
    track->is_fixed = true;
    track->n_blocks = SETTLED_BLOCKS;
    track->max_misses = (size_t)(max_pause_ms / block_ms);
    note_change(lines);
}

static float half_width_bins(const struct track *track)
{
    return min_half_width_bins + (track->is_fixed ? 0 : half_width_steps * track->step_bins);
}

static bool track_explains(const struct lines *self, const struct track *track,
                           const struct narrow_sound *sound)
{
    /* A sound may be a little older than the track, since a line can be lost and found again. */
    uint64_t block = sound->column / self->block_columns;
    if ((!track->is_fixed && block + self->line_blocks < track->first_block) ||
        sound->power > max_power_ratio * track->power)
        return false;
    float lowest = track->bin;
    float highest = track->bin;
    for (uint64_t later = size_max(block, size_less(self->n_blocks, self->kept_blocks));
         later < self->n_blocks; later++) {
        lowest = smaller(lowest, bin_at(self, track, later));
        highest = larger(highest, bin_at(self, track, later));
    }
    return sound->min_hz > (lowest - half_width_bins(track)) * self->spectrogram->bin_hz &&
           sound->max_hz < (highest + half_width_bins(track)) * self->spectrogram->bin_hz;
}

bool lines_explain(const struct lines *lines, const struct narrow_sound *sound)
{
    for (const struct track *track = lines->tracks; track < lines->tracks + MAX_TRACKS; track++)
        if (track->is_alive && track->is_line && track_explains(lines, track, sound))
            return true;
    return false;
}

VECTORISED static void add_to_mask(struct lines *self, const struct track *track, uint64_t block,
                                   const float *noise_floor)
{
    float centre = bin_at(self, track, block);
    /* A syllable's patch shows every bin, so a line that the noise floor covers is not masked. */
    if (self->is_for_song && !track->is_fixed &&
        noise_floor[(size_t)(centre + 0.5F)] > steady_share * track->usual_power)
        return;
    float half_width = half_width_bins(track);
    size_t reach = (size_t)half_width + SKIRT_BINS;
    int32_t first = (int32_t)size_less((size_t)centre, reach);
    int32_t end = (int32_t)size_min((size_t)centre + reach, self->spectrogram->n_bins);
    float *mask = self->mask;
    float power = masking_share * track->power;
    bool is_ping = track->is_fixed;
#pragma omp simd
    for (int32_t bin = first; bin < end; bin++) {
        /* The skirt of a Hann window falls with the sixth power of the distance. The clicks at the
         * ends of a ping spread further. */
        float distance = 1 + positive_part(fabsf((float)bin - centre) - half_width);
        float cubed = distance * distance * distance;
        mask[bin] = larger(mask[bin], power / (cubed * (is_ping ? distance : cubed)));
    }
}

VECTORISED const float *lines_background(struct lines *lines, const float *noise_floor,
                                         uint64_t column)
{
    if (!lines->n_lines)
        return noise_floor;
    size_t n_bins = lines->spectrogram->n_bins;
    uint64_t block = column / lines->block_columns;
    if (block != lines->masked_block) {
        memset(lines->mask, 0, n_bins * sizeof(float));
        for (const struct track *track = lines->tracks; track < lines->tracks + MAX_TRACKS; track++)
            if (track->is_alive && track->is_line)
                add_to_mask(lines, track, block, noise_floor);
        lines->masked_block = block;
    }
    float *restrict background = lines->background;
    for (size_t bin = 0; bin < n_bins; bin++)
        background[bin] = larger(noise_floor[bin], lines->mask[bin]);
    return background;
}
