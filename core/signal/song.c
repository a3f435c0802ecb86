#include "core/signal/song.h"

#include "core/numbers.h"

/* Levels are the mean over the band of power over floor. */
static const float min_level_db = 5;
/* Loud song fills its own pauses with echo, so the threshold rises with the recent peak. */
static const float peak_share = 0.28F;
static const float max_depth_db = 28;
static const float peak_fade_db_per_ms = 0.2F;
/* The cap keeps a loud click from making up for its shortness. */
static const float max_excess_db = 8;
static const float certain_db_ms = 120;

struct song song_start(const struct spectrogram *spectrogram, double threshold_db)
{
    return (struct song){.spectrogram = spectrogram, .threshold_db = (float)threshold_db};
}

struct evidence song_judge(struct song *song, const float *noise_floor, uint64_t column)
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
    song->held_db = larger(level_db, song->held_db - peak_fade_db_per_ms * hop_ms);

    float echo_db = larger(peak_share * song->held_db, song->held_db - max_depth_db);
    if (level_db <= larger(min_level_db, echo_db))
        return (struct evidence){0};
    return (struct evidence){
        .heard = true,
        .voiced = true,
        .certainty = smaller(level_db - min_level_db, max_excess_db) * hop_ms / certain_db_ms,
    };
}
