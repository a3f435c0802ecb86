#include "core/detect/released/song_evidence.h"

#include "core/memory.h"

#include <stdlib.h>

/* Stored models were trained with these values, so none may change. */
enum {
    FALL_COLUMNS = 7,
    ECHO_GAP_COLUMNS = 12,
    ECHO_TAIL_COLUMNS = 10,
    FADE_COLUMNS = 2,
    SHORT_NOTE_COLUMNS = 40, /* The gap after such a note may be half as long. */
};
static const float min_level_db = 6.1F;
static const float depth_db = 23; /* The threshold is so far below the bird's mean level. */
static const float level_decay_db_per_ms = 0.0002F;
static const float louder_learning = 0.28F;
static const float softer_learning = 0.1F;
static const float echo_share = 0.21F;
static const float echo_decay = 0.14F; /* It multiplies the square of the room's fall. */
static const float first_fall_db_per_ms = 0.67F;
static const float slower_learning = 0.22F;

struct song_evidence {
    const struct spectrogram *spectrogram;
    float threshold_db;
    float *levels_db; /* There is one for each kept column. */
    float *peak_snr;
    uint64_t next_column;
    float bird_db, fall_db_per_ms;
    size_t gap_columns;
    struct span sound;
    uint64_t direct_until;
};

struct song_evidence *song_evidence_create(const struct spectrogram *spectrogram,
                                           const struct detector_config *config)
{
    struct song_evidence *self = NEW(struct song_evidence);
    *self =
        (struct song_evidence){spectrogram,
                               (float)config->threshold_db,
                               NEW_ARRAY(float, spectrogram->kept_columns),
                               NEW_ROWS(spectrogram->n_bins),
                               .fall_db_per_ms = first_fall_db_per_ms,
                               .gap_columns = spectrogram_columns_in(spectrogram, config->gap_ms)};
    return self;
}

void song_evidence_destroy(struct song_evidence *song)
{
    if (!song)
        return;
    free(song->levels_db);
    free(song->peak_snr);
    free(song);
}

static float *level_db(const struct song_evidence *self, uint64_t column, size_t back)
{
    return &self->levels_db[size_less(column, back) % self->spectrogram->kept_columns];
}

struct evidence song_evidence_of(struct song_evidence *song, uint64_t column)
{
    const struct spectrogram *spectrogram = song->spectrogram;
    struct column cells = spectrogram_column(spectrogram, column);
    float decay = (float)db_to_power(-echo_decay * song->fall_db_per_ms * song->fall_db_per_ms);
    float whole = 0;
    float direct = 0;
    for (size_t bin = spectrogram->low_bin; bin < spectrogram->high_bin; bin++) {
        float snr = cells.power[bin] / cells.noise[bin];
        song->peak_snr[bin] = larger(decay * song->peak_snr[bin], snr);
        whole += snr;
        direct += positive_part(snr - echo_share * song->peak_snr[bin]) / (1 - echo_share);
    }
    float n_bins = (float)(spectrogram->high_bin - spectrogram->low_bin);
    float now_db = *level_db(song, column, 0) = (float)power_to_db(whole / n_bins);
    if (now_db < min_level_db)
        memset(song->peak_snr, 0, spectrogram->n_bins * sizeof(float));
    if (column != song->next_column)
        song->sound = (struct span){0};
    song->next_column = column + 1;
    song->bird_db = positive_part(song->bird_db - level_decay_db_per_ms);
    float threshold_db = larger(min_level_db + song->threshold_db, song->bird_db - depth_db);
    bool is_heard = now_db > threshold_db;
    return (struct evidence){.heard = is_heard,
                             .voiced = is_heard,
                             .direct = is_heard && power_to_db(direct / n_bins) > threshold_db};
}

struct span song_evidence_open_sound(const struct song_evidence *song)
{
    return (struct span){song->sound.first,
                         size_min(song->sound.end, song->direct_until + ECHO_TAIL_COLUMNS)};
}

bool song_evidence_join(struct song_evidence *song, struct evidence evidence, struct span *ended)
{
    uint64_t column = song->next_column - 1;
    size_t length = span_length(song->sound);
    size_t gap_columns =
        length < SHORT_NOTE_COLUMNS ? (song->gap_columns + 1) / 2 : song->gap_columns;
    bool has_ended =
        length && (column >= song->sound.end + gap_columns ||
                   (evidence.direct && column >= song->direct_until + ECHO_GAP_COLUMNS));
    *ended = song_evidence_open_sound(song);
    ended->end = size_min(ended->end + FADE_COLUMNS, column);
    if (has_ended)
        song->sound = (struct span){0};
    if (evidence.direct && !song->sound.end)
        song->sound = (struct span){column, column + 1};
    if (evidence.heard && song->sound.end)
        song->sound.end = column + 1;
    if (evidence.direct)
        song->direct_until = column + 1;
    return has_ended;
}

void song_evidence_note_call(struct song_evidence *song, struct span syllable)
{
    float mean_db = 0;
    float fall_db = 0; /* It is the fastest that holds for two successive spans. */
    for (uint64_t column = syllable.first; column < song->next_column; column++) {
        float now_db = *level_db(song, column, 0);
        float middle_db = *level_db(song, column, FALL_COLUMNS);
        float earlier_db = *level_db(song, column, 2 * (size_t)FALL_COLUMNS);
        mean_db += column < syllable.end ? now_db / (float)span_length(syllable) : 0;
        fall_db = larger(fall_db, smaller(earlier_db - middle_db, middle_db - now_db));
    }
    float learning = mean_db > song->bird_db ? louder_learning : softer_learning;
    song->bird_db += (song->bird_db > 0 ? learning : 1) * (mean_db - song->bird_db);
    float change = fall_db / FALL_COLUMNS - song->fall_db_per_ms;
    song->fall_db_per_ms += change * (change > 0 ? 1 : slower_learning);
}
