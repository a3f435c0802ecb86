#include "daemon/analysis/training_sources.h"

#include "config/presets.h"
#include "daemon/analysis/sheet.h"
#include "daemon/analysis/table_times.h"
#include "daemon/proofreading/recording_audio.h"
#include "daemon/store/open.h"
#include "daemon/system/log.h"

#include <stdlib.h>

/* A row without a channel belongs to the first. */
static bool add_channel(struct training *training, const char *path,
                        const struct annotation_table *table, int channel, struct error *error)
{
    struct annotation *calls = NEW_ARRAY(struct annotation, table->rows.n);
    size_t n = 0;
    for (size_t i = 0; i < table->rows.n; i++)
        if ((table->rows.items[i].channel ? table->rows.items[i].channel : 1) == channel)
            calls[n++] = table->rows.items[i];
    struct sound_file *file = sound_file_open(path, training->plan->time_expansion, error);
    bool is_well = false;
    if (file) {
        double length_s = (double)file->n_frames / file->rate_hz;
        struct known_stretch stretch = {.track = track_of_file(file, channel),
                                        .rate_hz = file->rate_hz,
                                        .interval = {0, length_s},
                                        .calls = calls,
                                        .n_calls = n};
        is_well = annotation_table_check(table, length_s, error) &&
                  (channel <= file->channels ||
                   error_set(error, "%s has no channel %d", path, channel)) &&
                  ((training_data_add(&training->data, &training->cage.detector, &stretch, error) &&
                    sound_file_check_end(file, error)) ||
                   error_prefix(error, "%s", path));
        track_close(stretch.track);
    }
    free(calls);
    return is_well;
}

static bool make_times_true(const struct training *training, const char *path,
                            struct annotation_table *table, struct error *error)
{
    struct sound_file *file = sound_file_open(path, training->plan->time_expansion, error);
    if (!file)
        return false;
    struct unsearched_file unsearched = {.path = path,
                                         .timeline = sound_file_timeline(file),
                                         .detector = &training->cage.detector,
                                         .first_channel = 1};
    bool is_well =
        (detector_fits_rate(unsearched.detector, file->rate_hz, error) ||
         error_prefix(error, "%s", path)) &&
        table_times_make_true_by_search(table, &unsearched, training->plan->table_times, error);
    sound_file_close(file);
    return is_well;
}

static bool add_file(struct training *training, const char *path, struct annotation_table *table,
                     struct error *error)
{
    bool is_well = make_times_true(training, path, table, error);
    channel_set channels = annotation_table_channels(table, 1);
    for (int channel = 0; is_well && (channel = channel_set_next(channels, channel));)
        is_well = add_channel(training, path, table, channel, error);
    return is_well;
}

bool training_add_annotated_files(struct training *training, struct error *error)
{
    struct paths files = {0};
    bool is_well = true;
    for (size_t i = 0; is_well && i < training->plan->n_inputs; i++)
        is_well = paths_add(&files, training->plan->inputs[i], sound_endings, error);
    struct annotation_tables tables = annotation_tables_beside(&files);
    size_t n_without = 0;
    for (size_t i = 0; is_well && i < files.n; i++) {
        n_without += !tables.items[i].path;
        is_well =
            !tables.items[i].path || add_file(training, files.items[i], &tables.items[i], error);
    }
    if (is_well && n_without)
        log_warning("%zu of %zu recordings have no table beside them, such as NAME.labels.csv, "
                    "and are left out",
                    n_without, files.n);
    annotation_tables_free(&tables);
    paths_free(&files);
    return is_well;
}

static bool add_checked_stretch(struct training *training, struct database *database,
                                struct recording_audio *audio, struct interval span,
                                struct error *error)
{
    struct call_boxes boxes = stored_boxes(database, audio->recording->id, span, INT64_MAX);
    struct annotation *calls = NEW_ARRAY(struct annotation, boxes.n);
    size_t n = 0;
    for (size_t i = 0; i < boxes.n; i++) {
        struct call_box *box = &boxes.items[i];
        if (box->is_rejected)
            continue;
        /* A call that the edge cuts through is left out whole. */
        if (box->interval.onset_s < span.onset_s)
            span.onset_s = box->interval.offset_s;
        else if (box->interval.offset_s > span.offset_s)
            span.offset_s = box->interval.onset_s;
        else
            calls[n++] = (struct annotation){.onset_s = box->interval.onset_s,
                                             .offset_s = box->interval.offset_s,
                                             .label = box->name};
    }
    struct known_stretch stretch = {.track = audio->track,
                                    .rate_hz = audio->recording->rate_hz,
                                    .interval = span,
                                    .calls = calls,
                                    .n_calls = n};
    bool is_well = span.onset_s >= span.offset_s ||
                   training_data_add(&training->data, &training->cage.detector, &stretch, error);
    free(calls);
    free(boxes.items);
    return is_well;
}

/* The first recording's settings are the model's. */
static bool take_settings(struct training *training, const struct cage_config *cage,
                          struct error *error)
{
    bool is_first = !training->data.n_lessons;
    if (cage->preset != training->cage.preset && (training->plan->preset || !is_first))
        return error_set(error, "it has the preset %s, and not %s", preset_names[cage->preset],
                         preset_names[training->cage.preset]);
    if (is_first)
        training->cage = *cage;
    return true;
}

static bool add_recording(struct training *training, const char *folder, struct database *database,
                          const struct stored_recording *recording, struct error *error)
{
    struct recording_audio audio;
    struct refusal refusal;
    struct intervals checked =
        stored_checked(database, recording->id, (struct interval){0, INFINITY});
    bool is_well =
        (recording_audio_open(&audio, folder, recording, &refusal) ||
         error_set(error, "%.700s%s", refusal.error.message,
                   recording->path ? "; the dashboard's Proofread tab can point to it again"
                                   : "")) &&
        take_settings(training, &audio.cage, error);
    for (size_t i = 0; is_well && i < checked.n; i++)
        is_well = add_checked_stretch(training, database, &audio, checked.items[i], error);
    free(checked.items);
    recording_audio_close(&audio);
    return is_well || error_prefix(error, "%s", recording->source);
}

static bool are_of_several_birds(const struct stored_recordings *all)
{
    struct vocabulary birds = {0}, dictionaries = {0};
    for (size_t i = 0; i < all->n; i++) {
        char *bird = sheet_animal_of(all->items[i].metadata);
        if (preset_detectors[all->items[i].preset].kind == CALL_SONG) {
            if (bird[0])
                vocabulary_index(&birds, bird);
            vocabulary_index(&dictionaries, all->items[i].dictionary);
        }
        free(bird);
    }
    bool are_several = birds.n > 1 || dictionaries.n > 1;
    vocabulary_free(&birds);
    vocabulary_free(&dictionaries);
    return are_several;
}

static bool add_result(struct training *training, const char *folder, struct error *error)
{
    struct database *database = database_open_to_read(folder, error);
    if (!database)
        return false;
    struct stored_recordings all = stored_recordings(database, NULL, 0, INT64_MAX);
    bool is_well = true;
    bool has_checked = false;
    training->has_several_birds |= are_of_several_birds(&all);
    progress_begin_stage(training->plan->progress, STAGE_READING, all.n);
    for (size_t i = 0; is_well && i < all.n; i++) {
        progress_advance(training->plan->progress, 1);
        has_checked |= all.items[i].checked_s > 0;
        is_well = all.items[i].checked_s == 0 ||
                  add_recording(training, folder, database, &all.items[i], error);
    }
    stored_recordings_free(&all);
    return database_finish(database, error) && is_well &&
           (has_checked ||
            error_set(error,
                      "%s has no checked stretch; check some in the dashboard's Proofread view",
                      folder));
}

bool training_add_results(struct training *training, struct error *error)
{
    for (size_t i = 0; i < training->plan->n_results; i++)
        if (!add_result(training, training->plan->results[i], error))
            return false;
    return true;
}
