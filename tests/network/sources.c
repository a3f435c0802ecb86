#include "tests/network/sources.h"

#include "core/memory.h"
#include "core/numbers.h"
#include "daemon/analysis/annotation_tables.h"
#include "daemon/audio/track.h"

#include <stdlib.h>

static const double rumble_hz = 500;
static const double quiet_s = 0.2;
static const double min_pause_s = 1.6;
/* A pause keeps this far from the calls, whose echo is no noise. */
static const double pause_margin_s = 0.1;
/* Where only bouts are annotated, a stretch is known if it lies this near a syllable. */
static const double bout_reach_s = 0.05;

double recording_rms(const struct recording *recording, struct interval stretch)
{
    size_t first = (size_t)(stretch.onset_s * recording->rate_hz);
    size_t end = size_min((size_t)(stretch.offset_s * recording->rate_hz), recording->n_frames);
    float following = (float)(2 * M_PI * rumble_hz / recording->rate_hz);
    float rumble = 0;
    float lower_rumble = 0;
    float sum = 0;
    for (size_t frame = first; frame < end; frame++) {
        float rest = recording->samples[frame] - rumble;
        rumble += following * rest;
        rest -= lower_rumble;
        lower_rumble += following * rest;
        sum += rest * rest;
    }
    return sqrt(sum / (double)size_max(1, size_less(end, first)));
}

static void find_levels(struct recording *recording)
{
    size_t n_parts = (size_t)((double)recording->n_frames / recording->rate_hz / quiet_s);
    size_t n_calls = recording->calls.n;
    float *levels = NEW_ARRAY(float, size_max(n_parts, n_calls));
    float least = INFINITY;
    for (size_t part = 0; part < n_parts; part++) {
        struct interval stretch = {quiet_s * (double)part, quiet_s * (double)(part + 1)};
        levels[part] = (float)recording_rms(recording, stretch);
        if (levels[part] > 0 && levels[part] < least) {
            least = levels[part];
            recording->quiet = stretch;
        }
    }
    for (size_t i = 0; i < n_calls; i++)
        levels[i] = (float)recording_rms(recording, recording->calls.items[i]);
    recording->song_rms =
        n_calls ? vector_quantile(levels, n_calls, 0.5) : vector_quantile(levels, n_parts, 0.9);
    free(levels);
}

static void note_calls(struct recording *recording, const struct annotations *rows,
                       struct source_quirks quirks)
{
    double length_s = (double)recording->n_frames / recording->rate_hz;
    double pause_from_s = 0;
    for (size_t i = 0; i <= rows->n; i++) {
        double pause_to_s = i < rows->n ? rows->items[i].onset_s - pause_margin_s : length_s;
        if (!quirks.has_only_bouts && pause_to_s - pause_from_s > min_pause_s)
            intervals_add(&recording->pauses, (struct interval){pause_from_s, pause_to_s});
        if (i == rows->n)
            break;
        struct interval call = {rows->items[i].onset_s - quirks.late.onset_s,
                                rows->items[i].offset_s - quirks.late.offset_s};
        intervals_add(&recording->calls, call);
        intervals_extend(&recording->known, (struct interval){call.onset_s - bout_reach_s,
                                                              call.offset_s + bout_reach_s});
        pause_from_s = fmax(pause_from_s, call.offset_s + pause_margin_s);
    }
    if (!quirks.has_only_bouts)
        intervals_cover(&recording->known, (struct interval){-1, length_s + 1}, true);
}

static bool read_audio(struct recording *recording, const char *path, struct error *error)
{
    struct sound_file *file = sound_file_open(path, 0, error);
    if (!file)
        return false;
    recording->rate_hz = file->rate_hz;
    recording->n_frames = file->n_frames;
    recording->samples = NEW_ARRAY(float, file->n_frames);
    struct track *track = track_of_file(file, 1);
    track_read_padded(track, 0, recording->samples, recording->n_frames);
    track_close(track);
    return (double)recording->n_frames > quiet_s * recording->rate_hz ||
           error_set(error, "%s is too short", path);
}

bool source_read(struct source *source, const char *folder, struct source_quirks quirks,
                 struct error *error)
{
    struct paths files = {0};
    bool is_well = paths_add(&files, folder, sound_endings, error);
    struct annotation_tables tables = annotation_tables_beside(&files);
    *source = (struct source){NEW_ARRAY(struct recording, files.n), files.n};
    for (size_t i = 0; is_well && i < files.n; i++) {
        struct recording *recording = &source->recordings[i];
        is_well = ((tables.items[i].path && !tables.items[i].fault) ||
                   error_set(error, "%s has no table that can be read", files.items[i])) &&
                  read_audio(recording, files.items[i], error);
        if (!is_well)
            break;
        note_calls(recording, &tables.items[i].rows, quirks);
        find_levels(recording);
        source->n_calls += recording->calls.n;
        source->has_pauses |= recording->pauses.n > 0;
    }
    annotation_tables_free(&tables);
    paths_free(&files);
    return is_well;
}

void source_free(struct source *source)
{
    for (size_t i = 0; i < source->n_recordings; i++) {
        free(source->recordings[i].samples);
        free(source->recordings[i].calls.items);
        free(source->recordings[i].known.items);
        free(source->recordings[i].pauses.items);
    }
    free(source->recordings);
}
