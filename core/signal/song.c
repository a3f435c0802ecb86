#include "core/signal/song.h"

#include "core/numbers.h"

/* A level is the band's mean of power over the noise floor. */
static const float min_level_db = 5;
/* Echo would join loud syllables, so the threshold rises to a share of the recent peak level, and
 * to within max_depth_db of it. */
static const float peak_share = 0.28F;
static const float max_depth_db = 28;
static const float peak_decay_db_per_ms = 0.2F;
/* A candidate is confirmed when its level above min_level_db, integrated over time, reaches
 * confirming_db_ms. Without the cap, a short loud click would reach it. */
static const float max_excess_db = 8;
static const float confirming_db_ms = 120;

struct song song_start(const struct spectrogram *spectrogram, double threshold_db)
{
    return (struct song){.spectrogram = spectrogram, .threshold_db = (float)threshold_db};
}

struct evidence song_evidence(struct song *song, const float *noise_floor, uint64_t column)
{
    const struct spectrogram *spectrogram = song->spectrogram;
    struct column cells = spectrogram_column(spectrogram, column);
    memcpy(cells.noise, noise_floor, spectrogram->n_bins * sizeof *noise_floor);

    float sum = 0;
    for (size_t bin = spectrogram->low_bin; bin < spectrogram->high_bin; bin++)
        sum += cells.power[bin] / noise_floor[bin];
    float n_bins = (float)(spectrogram->high_bin - spectrogram->low_bin);
    float level_db = (float)power_to_db(sum / n_bins) - song->threshold_db;
    float hop_ms = (float)spectrogram->hop_ms;
    song->peak_db = larger(level_db, song->peak_db - peak_decay_db_per_ms * hop_ms);

    float echo_db = larger(peak_share * song->peak_db, song->peak_db - max_depth_db);
    if (level_db <= larger(min_level_db, echo_db))
        return (struct evidence){0};
    return (struct evidence){
        .heard = true,
        .voiced = true,
        .confidence = smaller(level_db - min_level_db, max_excess_db) * hop_ms / confirming_db_ms,
    };
}
