#include "core/detect/song.h"

#include "core/detect/syllable.h"
#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

/* These are in columns, of about 1 ms. */
enum {
    VALLEY_COLUMNS = 12, /* an attack is measured from the lowest of this many columns */
    FALL_COLUMNS = 7,    /* a little more than the window, which blurs anything faster */
    FADE_COLUMNS = 3,
};
static const double max_bout_gap_ms = 150;
/* The bird's level decays, so that a quieter or more distant bird is heard in a minute or two. */
static const float level_decay_db_per_s = 0.2F;

struct song {
    const struct spectrogram *spectrogram;
    const struct tuning *tuning;
    float threshold_db;
    double min_duration_ms;
    struct syllable_features *features;
    float *levels_db; /* of each kept column */
    float *snr, *peak_snr;
    float mean_logs_db[VALLEY_COLUMNS]; /* the band's mean in dB, for each recent column */
    uint64_t latest_column;

    float bird_db; /* the mean level of the bird's recent syllables; 0 until one is heard */
    float fall_db_per_ms, peak_decay;
    uint64_t bout_until;
};

static void set_fall(struct song *self, float fall_db_per_ms)
{
    self->fall_db_per_ms = fall_db_per_ms;
    float decay_db_per_ms = self->tuning->song.echo_decay * fall_db_per_ms * fall_db_per_ms;
    self->peak_decay = (float)db_to_power(-decay_db_per_ms * self->spectrogram->hop_ms);
}

struct song *song_create(const struct spectrogram *spectrogram,
                         const struct detector_config *config)
{
    struct song *self = NEW(struct song);
    self->spectrogram = spectrogram;
    self->tuning = config->tuning;
    self->threshold_db = (float)config->threshold_db;
    self->min_duration_ms = config->min_duration_ms;
    self->features = syllable_features_create(spectrogram);
    self->levels_db = NEW_ARRAY(float, spectrogram->kept_columns);
    self->snr = NEW_ROWS(spectrogram->n_bins);
    self->peak_snr = NEW_ROWS(spectrogram->n_bins);
    set_fall(self, self->tuning->song.first_fall_db_per_ms);
    return self;
}

void song_destroy(struct song *song)
{
    if (!song)
        return;
    syllable_features_destroy(song->features);
    free(song->levels_db);
    free(song->snr);
    free(song->peak_snr);
    free(song);
}

void song_reset(struct song *song)
{
    memset(song->peak_snr, 0, song->spectrogram->n_bins * sizeof(float));
    song->bout_until = 0;
}

/* The level `back` columns before `column`, or that of column 0 if there are not so many. */
static float level_db(const struct song *self, uint64_t column, size_t back)
{
    return self->levels_db[(column > back ? column - back : 0) % self->spectrogram->kept_columns];
}

/* The band's mean SNR: with echo, with echo subtracted, and averaged in dB instead of power. */
struct band_snr {
    float whole, direct, mean_log_db;
};

VECTORISED static struct band_snr find_snr(struct song *self, struct column cells)
{
    const struct spectrogram *spectrogram = self->spectrogram;
    float echo_share = self->tuning->song.echo_share;
    float peak_decay = self->peak_decay;
    float whole = 0;
    float direct = 0;
    float log2_sum = 0;
    float *snrs = self->snr, *peak_snr = self->peak_snr;
    size_t end = spectrogram->high_bin;
#pragma omp simd reduction(+ : whole, direct, log2_sum)
    for (size_t bin = spectrogram->low_bin; bin < end; bin++) {
        float snr = snrs[bin] = cells.power[bin] / cells.noise[bin];
        float peak = peak_snr[bin] = larger(peak_decay * peak_snr[bin], snr);
        whole += snr;
        log2_sum += quick_log2(1 + snr);
        direct += positive_part(snr - echo_share * peak);
    }
    float n_bins = (float)(spectrogram->high_bin - spectrogram->low_bin);
    /* Scaled so that a steady sound is all direct. */
    return (struct band_snr){.whole = whole / n_bins,
                             .direct = direct / n_bins / (1 - echo_share),
                             .mean_log_db = DB_PER_DOUBLING * log2_sum / n_bins};
}

/* How far the level has risen from its recent minimum. The mean in dB is tried too, since only it
 * shows a soft, broad syllable that follows the echo of a loud tone. */
static float rise_db(const struct song *self, uint64_t column)
{
    float most_db = 0;
    for (size_t back = 0; back < VALLEY_COLUMNS; back++)
        most_db =
            larger(most_db,
                   larger(level_db(self, column, 0) - level_db(self, column, back + 1),
                          self->mean_logs_db[column % VALLEY_COLUMNS] - self->mean_logs_db[back]));
    return most_db;
}

struct evidence song_evidence(struct song *song, const float *background, uint64_t column)
{
    const struct spectrogram *spectrogram = song->spectrogram;
    const struct song_tuning *tuning = &song->tuning->song;
    struct column cells = spectrogram_column(spectrogram, column);
    memcpy(cells.noise, background, spectrogram->n_bins * sizeof *background);
    struct band_snr snr = find_snr(song, cells);
    float now_db = (float)power_to_db(snr.whole);
    song->levels_db[column % spectrogram->kept_columns] = now_db;
    song->mean_logs_db[column % VALLEY_COLUMNS] = snr.mean_log_db;
    song->latest_column = column;
    song->bird_db =
        positive_part(song->bird_db - level_decay_db_per_s * (float)spectrogram->hop_ms / 1e3F);

    float threshold_db =
        larger(tuning->min_level_db + song->threshold_db, song->bird_db - tuning->depth_db);
    bool is_heard = now_db > threshold_db;
    syllable_features_add(song->features, column, is_heard ? song->snr : NULL, now_db);
    if (now_db < tuning->min_level_db) /* all echo has died away */
        memset(song->peak_snr, 0, spectrogram->n_bins * sizeof(float));
    if (!is_heard)
        return (struct evidence){0};

    bool is_direct = power_to_db(snr.direct) > threshold_db;
    return (struct evidence){.heard = true,
                             .voiced = true,
                             .direct = is_direct,
                             .attack = is_direct && rise_db(song, column) > tuning->attack_db};
}

static float log_odds(const struct song *self, struct span sound)
{
    struct syllable_context context = {.bird_db = self->bird_db,
                                       .is_in_bout = sound.first < self->bout_until,
                                       .min_duration_ms = self->min_duration_ms};
    return syllable_log_odds(self->features, sound, context, &self->tuning->syllable);
}

bool song_is_syllable(const struct song *song, struct span sound)
{
    return log_odds(song, sound) > 0;
}

double song_gap_less_ms(const struct song *song, struct span sound)
{
    const struct song_tuning *tuning = &song->tuning->song;
    double duration_ms = (double)span_length(sound) * song->spectrogram->hop_ms;
    /* The reduction is capped for the briefest notes, since the window would blur a shorter gap. */
    return tuning->short_gap_less_ms * clamp(1 - duration_ms / tuning->short_note_ms, 0, 0.7);
}

size_t song_fade_columns(const struct song *song, uint64_t column)
{
    const struct song_tuning *tuning = &song->tuning->song;
    float fall_db =
        (level_db(song, column, FADE_COLUMNS) - level_db(song, column, 0)) / FADE_COLUMNS;
    return (size_t)smaller(tuning->fade_db / larger(fall_db, 0.01F),
                           tuning->max_fade_ms / (float)song->spectrogram->hop_ms + 0.5F);
}

/* Finds the fastest fall of level that holds for two successive spans of FALL_COLUMNS. One span
 * alone could be the end of the direct sound, which is fast in any room. */
static float fastest_fall_db_per_ms(const struct song *self, uint64_t first_column)
{
    float fastest_db = 0;
    for (uint64_t column = first_column; column <= self->latest_column; column++) {
        float middle_db = level_db(self, column, FALL_COLUMNS);
        fastest_db =
            larger(fastest_db, smaller(level_db(self, column, 2 * (size_t)FALL_COLUMNS) - middle_db,
                                       middle_db - level_db(self, column, 0)));
    }
    return fastest_db / (FALL_COLUMNS * (float)self->spectrogram->hop_ms);
}

void song_learn(struct song *song, struct span syllable)
{
    const struct song_tuning *tuning = &song->tuning->song;
    if (log_odds(song, syllable) < tuning->sure_log_odds)
        return;
    float mean_db = 0;
    for (uint64_t column = syllable.first; column < syllable.end; column++)
        mean_db += level_db(song, column, 0) / (float)span_length(syllable);
    float learning = mean_db > song->bird_db ? tuning->louder_learning : tuning->softer_learning;
    song->bird_db += (song->bird_db > 0 ? learning : 1) * (mean_db - song->bird_db);

    float change = fastest_fall_db_per_ms(song, syllable.first) - song->fall_db_per_ms;
    set_fall(song, song->fall_db_per_ms + change * (change > 0 ? 1 : tuning->slower_learning));
    song->bout_until = syllable.end + spectrogram_columns_in(song->spectrogram, max_bout_gap_ms);
}
