#include "core/listen/peak_log.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
    MAX_BAND_BINS = 1024, /* some 500 kHz */
    KEPT_CALLS = 64,
    SAFE_CALLS = 56, /* Older calls may be being overwritten. */
    PEAK_REACH_BINS = 4,
    VALLEY_BINS = 8, /* beyond the width of a fast sweep */
    MAX_CANDIDATES = 6,
    STEADY_COLUMNS = 3,
    HZ_STEP = 10,
    ENVELOPE_WORDS = ENVELOPE_BANDS / WORD_BANDS,
};
static const float min_peak_snr = 12;  /* a ratio of power, over the noise and over a valley */
static const float max_step_hz = 2500; /* of one whistle, from one column to the next */

struct call_slot {
    _Atomic uint64_t id;
    _Atomic double onset_s, offset_s;
    const struct microphone *_Atomic origin;
    _Atomic float down_db;
};

struct peak_log {
    _Atomic double origin_s, hop_s, alive_s;
    _Atomic int64_t end;
    size_t capacity; /* a power of two */
    /* A peak has, from the top, 16 bits of pitch, 8 of level in half dB, 7 of SNR, and one that
     * says whether it is steady. A zero ends a column's peaks. */
    _Atomic uint32_t (*columns)[MAX_PEAKS];
    _Atomic uint64_t *pitches; /* those of each column again, in one word, to be scanned quickly */
    struct logged_envelope {
        _Atomic uint16_t loud_words; /* a bit for each that is valid, and not zero */
        _Atomic uint64_t words[ENVELOPE_WORDS];
    } * envelopes;
    _Atomic uint64_t n_calls;
    struct call_slot calls[KEPT_CALLS];
    atomic_size_t n_leaks;
    struct {
        const struct microphone *_Atomic from;
        _Atomic double lag_s;
    } leaks[MAX_LEAKS];

    /* Only the writer uses these: the last column's peaks, and how many columns each has lasted. */
    float last_hz[MAX_PEAKS];
    int last_lengths[MAX_PEAKS];
    size_t n_last;
    bool was_loud;
};

struct peak_log *peak_log_create(size_t n_columns)
{
    struct peak_log *log = NEW(struct peak_log);
    for (log->capacity = 1; log->capacity < n_columns;)
        log->capacity *= 2;
    log->columns = memory_zeroed(log->capacity, sizeof *log->columns);
    log->pitches = memory_zeroed(log->capacity, sizeof *log->pitches);
    log->envelopes = NEW_ARRAY(struct logged_envelope, log->capacity);
    log->hop_s = 1;
    log->alive_s = -INFINITY;
    return log;
}

void peak_log_destroy(struct peak_log *log)
{
    free((void *)log->columns);
    free((void *)log->pitches);
    free(log->envelopes);
    free(log);
}

void peak_log_set_clock(struct peak_log *log, double origin_s, double hop_s)
{
    log->origin_s = origin_s;
    log->hop_s = hop_s;
}

void peak_log_note_alive(struct peak_log *log, double now_s)
{
    atomic_store_explicit(&log->alive_s, now_s, memory_order_relaxed);
}

struct log_clock peak_log_clock(const struct peak_log *log)
{
    return (struct log_clock){log->origin_s, log->hop_s, log->end, log->alive_s, log->n_calls};
}

/* Returns the range from the first loud bin to the last, at most MAX_BAND_BINS wide, or none. */
VECTORISED static struct span find_loud_bins(const struct spectrogram *spectrogram,
                                             const float *power, const float *noise_floor)
{
    int32_t first = INT32_MAX, end = 0;
    for (int32_t bin = (int32_t)spectrogram->low_bin; bin < (int32_t)spectrogram->high_bin; bin++) {
        int32_t is_loud = -(int32_t)(power[bin] > min_peak_snr * noise_floor[bin]);
        int32_t as_first = bin | (~is_loud & INT32_MAX), as_end = (bin + 1) & is_loud;
        first = as_first < first ? as_first : first;
        end = as_end > end ? as_end : end;
    }
    return end ? (struct span){(uint64_t)first,
                               size_min((size_t)end, (size_t)first + MAX_BAND_BINS)}
               : (struct span){0};
}

VECTORISED static void keep_loud_bins(const float *power, const float *noise_floor, size_t n,
                                      float *restrict loud)
{
    for (size_t bin = 0; bin < n; bin++)
        loud[bin] = power[bin] > min_peak_snr * noise_floor[bin] ? power[bin] : 0;
}

/* A peak needs a valley on only one side, since echo fills the side that a sweep has left. */
static bool stands_out(const struct spectrogram *spectrogram, const float *power, size_t bin)
{
    float valley = bin > VALLEY_BINS ? ridge_power(power, bin - VALLEY_BINS) : INFINITY;
    if (bin + VALLEY_BINS + 1 < spectrogram->n_bins)
        valley = smaller(valley, ridge_power(power, bin + VALLEY_BINS));
    return 3 * power[bin] > min_peak_snr * valley;
}

static size_t find_peaks(const struct spectrogram *spectrogram, const float *noise_floor,
                         struct column column, struct span loud_bins, struct peak *peaks)
{
    size_t first = loud_bins.first;
    size_t end = loud_bins.end;

    float loud[MAX_BAND_BINS];
    keep_loud_bins(column.power + first, noise_floor + first, end - first, loud);
    size_t n = 0;
    for (int tried = 0; tried < MAX_CANDIDATES && n < MAX_PEAKS; tried++) {
        size_t place = vector_peak(loud, end - first);
        if (loud[place] == 0)
            break;
        size_t from = size_less(place, PEAK_REACH_BINS);
        memset(loud + from, 0,
               (size_min(place + PEAK_REACH_BINS + 1, end - first) - from) * sizeof *loud);
        size_t bin = first + place;
        if (column.power[bin] < larger(column.power[bin - 1], column.power[bin + 1]) ||
            !stands_out(spectrogram, column.power, bin))
            continue;
        float power = ridge_power(column.power, bin);
        peaks[n++] = (struct peak){.hz = contour_point_at(spectrogram, column, bin).pitch_hz,
                                   .level_db = DB_PER_DOUBLING * quick_log2(power),
                                   .snr_db = DB_PER_DOUBLING *
                                             quick_log2(power / ridge_power(noise_floor, bin))};
    }
    return n;
}

static void mark_steady_peaks(struct peak_log *log, struct peak *peaks, size_t n)
{
    int lengths[MAX_PEAKS] = {0};
    for (size_t i = 0; i < n; i++) {
        for (size_t last = 0; last < log->n_last; last++)
            if (fabsf(peaks[i].hz - log->last_hz[last]) < max_step_hz &&
                log->last_lengths[last] > lengths[i])
                lengths[i] = log->last_lengths[last];
        lengths[i] += lengths[i] < STEADY_COLUMNS;
        peaks[i].is_steady = lengths[i] == STEADY_COLUMNS;
    }
    for (size_t i = 0; i < n; i++) {
        log->last_hz[i] = peaks[i].hz;
        log->last_lengths[i] = lengths[i];
    }
    log->n_last = n;
}

static uint16_t pack_hz(float hz)
{
    return (uint16_t)clamp(hz / HZ_STEP + 0.5, 1, UINT16_MAX);
}

static inline uint8_t pack_level(float level_db)
{
    return (uint8_t)(int32_t)smaller(positive_part(2 * (level_db - LOWEST_LEVEL_DB) + 0.5F),
                                     UINT8_MAX);
}

/* Writes the packed level of each bin, or 0 for a bin that is not loud. */
VECTORISED static void pack_levels(const float *power, const float *noise_floor, size_t n,
                                   int32_t *restrict levels)
{
#pragma omp simd
    for (size_t bin = 0; bin < n; bin++)
        levels[bin] = pack_level(DB_PER_DOUBLING * quick_log2(power[bin])) &
                      -(int32_t)(power[bin] > min_peak_snr * noise_floor[bin]);
}

/* Logs the envelope of a column, and returns a bit for each of its words that is not quiet. */
static uint16_t log_envelope(struct logged_envelope *logged, const struct spectrogram *spectrogram,
                             const float *noise_floor, const float *power, struct span loud_bins)
{
    int32_t levels[MAX_BAND_BINS];
    pack_levels(power + loud_bins.first, noise_floor + loud_bins.first, span_length(loud_bins),
                levels);
    struct envelope envelope = {0};
    float bands_per_bin = (float)spectrogram->bin_hz / ENVELOPE_BAND_HZ;
    for (size_t bin = loud_bins.first; bin < loud_bins.end; bin++) {
        int32_t own = levels[bin - loud_bins.first];
        if (!own)
            continue;
        size_t band = size_less((size_t)(int)((float)(int)bin * bands_per_bin),
                                ENVELOPE_LOW_HZ / ENVELOPE_BAND_HZ);
        uint8_t *level = &envelope.levels[size_min(band, ENVELOPE_BANDS - 1)];
        *level = (uint8_t)size_max(*level, (size_t)own);
    }
    uint64_t words[ENVELOPE_WORDS];
    memcpy(words, &envelope, sizeof words);
    unsigned loud_words = 0;
    for (size_t i = 0; i < ENVELOPE_WORDS; i++) {
        atomic_store_explicit(&logged->words[i], words[i], memory_order_relaxed);
        loud_words |= (unsigned)(words[i] != 0) << i;
    }
    return (uint16_t)loud_words;
}

static uint32_t pack(struct peak peak)
{
    return (uint32_t)pack_hz(peak.hz) << 16 | (uint32_t)pack_level(peak.level_db) << 8 |
           (uint32_t)clamp(peak.snr_db + 0.5, 0, 127) << 1 | peak.is_steady;
}

/* A column between two quiet coarse ones can hold no steady peak, and is left untransformed. */
static struct span loud_bins_of(const struct peak_log *log, const struct spectrogram *spectrogram,
                                const float *noise_floor, uint64_t column)
{
    if (!is_on_stride(column, spectrogram->coarse_stride) && !log->was_loud &&
        column + 1 < spectrogram->n_columns &&
        !find_loud_bins(spectrogram, spectrogram_column(spectrogram, column + 1).power, noise_floor)
             .end)
        return (struct span){0};
    return find_loud_bins(spectrogram, spectrogram_column(spectrogram, column).power, noise_floor);
}

void peak_log_add(struct peak_log *log, const struct spectrogram *spectrogram,
                  const float *noise_floor, uint64_t column)
{
    struct peak peaks[MAX_PEAKS];
    struct span loud_bins = loud_bins_of(log, spectrogram, noise_floor, column);
    bool is_loud = log->was_loud = loud_bins.end;
    struct column cells = is_loud ? spectrogram_column(spectrogram, column) : (struct column){0};
    size_t n = is_loud ? find_peaks(spectrogram, noise_floor, cells, loud_bins, peaks) : 0;
    mark_steady_peaks(log, peaks, n);
    int64_t end = atomic_load_explicit(&log->end, memory_order_relaxed);
    struct logged_envelope *envelope = &log->envelopes[(size_t)end & (log->capacity - 1)];
    uint16_t loud_words =
        is_loud ? log_envelope(envelope, spectrogram, noise_floor, cells.power, loud_bins) : 0;
    atomic_store_explicit(&envelope->loud_words, loud_words, memory_order_relaxed);
    for (size_t i = 0; i < size_min(n + 1, MAX_PEAKS); i++)
        atomic_store_explicit(&log->columns[(size_t)end & (log->capacity - 1)][i],
                              i < n ? pack(peaks[i]) : 0, memory_order_relaxed);
    uint64_t pitches = 0;
    for (size_t i = n; i--;)
        pitches = pitches << 16 | pack_hz(peaks[i].hz);
    atomic_store_explicit(&log->pitches[(size_t)end & (log->capacity - 1)], pitches,
                          memory_order_relaxed);
    atomic_store_explicit(&log->end, end + 1, memory_order_release);
}

static bool holds(const struct peak_log *log, int64_t column)
{
    int64_t end = log->end;
    return column >= 0 && column < end && column > end - (int64_t)log->capacity;
}

unsigned peak_log_raise_envelope(const struct peak_log *log, int64_t first, int64_t last,
                                 unsigned wanted, struct envelope *envelope)
{
    unsigned raised = 0;
    for (int64_t column = first; column <= last; column++) {
        const struct logged_envelope *logged =
            &log->envelopes[(size_t)column & (log->capacity - 1)];
        unsigned loud = holds(log, column) ? wanted & atomic_load_explicit(&logged->loud_words,
                                                                           memory_order_relaxed)
                                           : 0;
        for (raised |= loud; loud; loud &= loud - 1) {
            size_t index = (size_t)__builtin_ctz(loud);
            uint64_t word = atomic_load_explicit(&logged->words[index], memory_order_relaxed);
            uint8_t own[WORD_BANDS];
            memcpy(own, &word, sizeof own);
            uint8_t *levels = envelope->levels + index * WORD_BANDS;
#pragma omp simd
            for (size_t band = 0; band < WORD_BANDS; band++)
                levels[band] = own[band] > levels[band] ? own[band] : levels[band];
        }
    }
    return raised;
}

float peak_log_level_db(const struct peak_log *log, int64_t first, int64_t last, float hz)
{
    double place = (hz - ENVELOPE_LOW_HZ) / ENVELOPE_BAND_HZ;
    size_t low = (size_t)clamp(place - 0.5, 0, ENVELOPE_BANDS - 1);
    size_t high = (size_t)clamp(place + 0.5, 0, ENVELOPE_BANDS - 1);
    struct envelope envelope = {0};
    peak_log_raise_envelope(log, first, last, 1U << low / WORD_BANDS | 1U << high / WORD_BANDS,
                            &envelope);
    return (float)size_max(envelope.levels[low], envelope.levels[high]) / 2 + LOWEST_LEVEL_DB;
}

size_t peak_log_read(const struct peak_log *log, int64_t column, struct peak peaks[MAX_PEAKS])
{
    if (!holds(log, column))
        return 0;
    size_t n = 0;
    for (; n < MAX_PEAKS; n++) {
        uint32_t bits = atomic_load_explicit(&log->columns[(size_t)column & (log->capacity - 1)][n],
                                             memory_order_relaxed);
        if (!bits)
            break;
        peaks[n] = (struct peak){.hz = (float)((bits >> 16) * HZ_STEP),
                                 .level_db = (float)(bits >> 8 & 255) / 2 + LOWEST_LEVEL_DB,
                                 .snr_db = (float)(bits >> 1 & 127),
                                 .is_steady = bits & 1};
    }
    return n;
}

/* The packed pitches of the columns that vote, as they are logged and one by one. */
union voted_pitches {
    uint64_t words[VOTED_COLUMNS];
    uint16_t each[VOTED_COLUMNS * MAX_PEAKS];
};

/* This quick test in 16 bits rules out most of a neighbour's sound before any vote is counted. */
static inline bool has_pitch_near(const union voted_pitches *pitches, float hz, float tolerance_hz)
{
    uint16_t lowest = pack_hz(hz - tolerance_hz);
    uint16_t least_above = UINT16_MAX;
    for (size_t i = 0; i < COUNT_OF(pitches->each); i++) {
        uint16_t above = (uint16_t)(pitches->each[i] - lowest); /* wraps round, for a lower one */
        least_above = above < least_above ? above : least_above;
    }
    return least_above <= pack_hz(hz + tolerance_hz) - lowest;
}

VECTORISED void peak_log_add_closeness(const struct peak_log *log, int64_t last_column, float hz,
                                       float tolerance_hz, float *votes)
{
    int64_t end = log->end;
    size_t capacity = log->capacity;
    _Atomic uint64_t *logged = log->pitches;
    union voted_pitches pitches;
    int64_t n_later = last_column - end + 1;
    int64_t n_held = last_column + 1 - (int64_t)size_less((size_t)end + 1, capacity);

#pragma GCC unroll 8
    for (size_t i = 0; i < VOTED_COLUMNS; i++)
        pitches.words[i] = atomic_load_explicit(&logged[((size_t)last_column - i) & (capacity - 1)],
                                                memory_order_relaxed);
    for (int64_t i = 0; (n_later > 0 || n_held < VOTED_COLUMNS) && i < VOTED_COLUMNS; i++)
        pitches.words[i] = i >= n_later && i < n_held ? pitches.words[i] : 0;
    if (!has_pitch_near(&pitches, hz, tolerance_hz))
        return;
    float scale = 1 / tolerance_hz;
#pragma omp simd
    for (size_t i = 0; i < VOTED_COLUMNS; i++) {
        float nearest_hz = INFINITY;
        for (int peak = 0; peak < MAX_PEAKS; peak++)
            nearest_hz = smaller(
                nearest_hz,
                fabsf((float)(HZ_STEP * (int32_t)(pitches.words[i] >> 16 * peak & 0xffff)) - hz));
        votes[i] += positive_part(1 - nearest_hz * scale * nearest_hz * scale);
    }
}

void peak_log_add_call(struct peak_log *log, struct logged_call call)
{
    struct call_slot *slot = &log->calls[log->n_calls % KEPT_CALLS];
    slot->id = call.id;
    slot->onset_s = call.onset_s;
    slot->offset_s = call.offset_s;
    slot->origin = call.origin;
    slot->down_db = call.down_db;
    log->n_calls++;
}

size_t peak_log_find_calls(const struct peak_log *log, double onset_s, double offset_s,
                           struct logged_call *calls, size_t max)
{
    size_t n = 0;
    uint64_t n_calls = log->n_calls;
    for (uint64_t i = size_less(n_calls, SAFE_CALLS); i < n_calls && n < max; i++) {
        const struct call_slot *slot = &log->calls[i % KEPT_CALLS];
        if (slot->onset_s < offset_s && onset_s < slot->offset_s)
            calls[n++] = (struct logged_call){slot->id, slot->onset_s, slot->offset_s, slot->origin,
                                              slot->down_db};
    }
    return n;
}

void peak_log_set_leaks(struct peak_log *log, const struct logged_leak *leaks, size_t n)
{
    for (size_t i = 0; i < n; i++) {
        atomic_store_explicit(&log->leaks[i].from, leaks[i].from, memory_order_release);
        atomic_store_explicit(&log->leaks[i].lag_s, leaks[i].lag_s, memory_order_relaxed);
    }
    atomic_store_explicit(&log->n_leaks, n, memory_order_release);
}

size_t peak_log_leaks(const struct peak_log *log, struct logged_leak leaks[MAX_LEAKS])
{
    size_t n = log->n_leaks;
    for (size_t i = 0; i < n; i++)
        leaks[i] = (struct logged_leak){log->leaks[i].from, log->leaks[i].lag_s};
    return n;
}
