/* What one microphone has lately heard, for its neighbours to compare with: the spectral peaks and
 * the envelope of each column, its finished calls, and whom it overhears. One thread writes, and
 * any may read without a lock. A reader that has fallen a whole log behind reads newer peaks in
 * place of old ones, which match nothing.
 */
#pragma once
#include "core/measure/call.h"

#include <math.h>

enum {
    MAX_PEAKS = 4,
    MAX_LEAKS = 24,
    VOTED_COLUMNS = 88,
};

struct peak {
    float hz;
    float level_db, snr_db; /* Both are of the peak's bin and the two beside it. */
    bool is_steady;         /* The peak has lasted a few columns, as noise seldom does. */
};

enum {
    ENVELOPE_BANDS = 128,
    WORD_BANDS = 8,
    ENVELOPE_LOW_HZ = 16000,
    ENVELOPE_BAND_HZ = 1000,
    LOWEST_LEVEL_DB = -120,
};

/* The loudest bin of each band, in half dB above the lowest level; 0 where there is only noise. */
struct envelope {
    uint8_t levels[ENVELOPE_BANDS];
};

struct peak_log;

/* The log keeps at least this many columns. */
struct peak_log *peak_log_create(size_t n_columns);
void peak_log_destroy(struct peak_log *log);

/* Columns are numbered on through gaps and recordings. Times are on a clock that all share. */
struct log_clock {
    double origin_s, hop_s; /* column n is at origin_s + n * hop_s */
    int64_t end;            /* the next column to be written */
    double alive_s;         /* when the microphone last had audio, on a steady clock */
    uint64_t n_calls;       /* how many calls have been logged */
};

void peak_log_set_clock(struct peak_log *log, double origin_s, double hop_s);
void peak_log_note_alive(struct peak_log *log, double now_s);
struct log_clock peak_log_clock(const struct peak_log *log);

static inline int64_t log_column_at(struct log_clock clock, double time_s)
{
    return (int64_t)floor((time_s - clock.origin_s) / clock.hop_s + 0.5);
}

/* Finds the column's peaks, and logs them as the next column. */
void peak_log_add(struct peak_log *log, const struct spectrogram *spectrogram,
                  const float *noise_floor, uint64_t column);
/* Writes the peaks of a column, loudest first, and returns how many. A column that the log does not
 * hold has none. */
size_t peak_log_read(const struct peak_log *log, int64_t column, struct peak peaks[MAX_PEAKS]);
/* Each of VOTED_COLUMNS, from `last_column` backwards, has a vote. It gains 1 if the column has a
 * peak at this pitch, and less down to 0 for one that is off by the tolerance. */
void peak_log_add_closeness(const struct peak_log *log, int64_t last_column, float hz,
                            float tolerance_hz, float *votes);

/* Raises `envelope` to that of each column from the first to the last. Bands are read in words of
 * WORD_BANDS. `wanted` has a bit for each word to read, and the result for each loud one. */
unsigned peak_log_raise_envelope(const struct peak_log *log, int64_t first, int64_t last,
                                 unsigned wanted, struct envelope *envelope);

/* Returns the highest level of the envelope around this pitch, in these columns. */
float peak_log_level_db(const struct peak_log *log, int64_t first, int64_t last, float hz);

struct microphone;

/* A call that this microphone has heard, whether of its own cage or overheard. */
struct logged_call {
    uint64_t id; /* The id that the call has in the cage that made it. */
    double onset_s, offset_s;
    const struct microphone *origin; /* The microphone of that cage. */
    float down_db;                   /* How much fainter the call was here than there. */
};

void peak_log_add_call(struct peak_log *log, struct logged_call call);

/* Writes up to `max` of the recent calls that overlap this time, and returns how many. */
size_t peak_log_find_calls(const struct peak_log *log, double onset_s, double offset_s,
                           struct logged_call *calls, size_t max);

/* A neighbour whose sound is proven to reach this microphone, and how much later it does. */
struct logged_leak {
    const struct microphone *from;
    double lag_s;
};

/* Replaces the leaks. A reader may see some of the old ones beside the new. */
void peak_log_set_leaks(struct peak_log *log, const struct logged_leak *leaks, size_t n);
/* Writes the leaks, and returns how many there are. */
size_t peak_log_leaks(const struct peak_log *log, struct logged_leak leaks[MAX_LEAKS]);

/* Returns the power of a bin and the two beside it, from which a peak's level is taken. */
static inline float ridge_power(const float *row, size_t bin)
{
    return row[bin - 1] + row[bin] + row[bin + 1];
}
