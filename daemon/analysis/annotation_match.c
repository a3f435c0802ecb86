#include "daemon/analysis/annotation_match.h"

#include "core/stats/agreement.h"
#include "core/stats/matching.h"
#include "daemon/audio/sound_file.h"
#include "daemon/engine/calls_file.h"
#include "daemon/store/open.h"
#include "daemon/store/progress.h"
#include "daemon/store/recordings.h"
#include "daemon/system/files.h"
#include "daemon/system/log.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MAX_CALLS_FILE_BYTES = 1 << 30,
};

static void note_timeline(void *user, const char *source, const char *path,
                          struct timeline timeline)
{
    struct run_calls *run = user;
    for (size_t i = 0; i < run->files.n; i++) {
        const char *file = run->files.words[i];
        /* The table guards a path that a spreadsheet would run. */
        if (strcmp(file, source) == 0 ||
            (strncmp(file, "./", 2) == 0 && strcmp(file + 2, source) == 0)) {
            free(run->timelines[i].skips);
            run->timelines[i] = timeline;
            run->timelines[i].skips =
                memory_copy(timeline.skips, timeline.n_skips, sizeof *timeline.skips);
            if (path && !run->paths[i] && !file_exists(file))
                run->paths[i] = memory_text(path);
        }
    }
}

static bool check_folder(const char *folder, struct error *error)
{
    struct database *database = database_open_to_read(folder, error);
    bool is_finished = database && stored_check_finished(database, folder, error);
    database_close(database);
    return is_finished &&
           (!folder_has(folder, OUTDATED_CALLS_FILE) ||
            error_set(
                error,
                "%.300s/" CALLS_FILE
                " lacks the latest edits; run \"squeakd dashboard\" on the folder for a moment",
                folder));
}

static bool add_stored_files(const char *folder, struct run_calls *run, struct error *error)
{
    struct database *database = database_open_to_read(folder, error);
    if (!database)
        return false;
    /* Those with calls are listed already, as the table spells them. */
    stored_sources_without_calls(database, &run->files);
    run->timelines = NEW_ARRAY(struct timeline, run->files.n);
    run->paths = NEW_ARRAY(char *, run->files.n);
    stored_source_timelines(database, note_timeline, run);
    return database_finish(database, error);
}

bool run_calls_read(const char *path, struct run_calls *run, struct error *error)
{
    *run = (struct run_calls){0};
    struct stat status;
    bool is_folder = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
    run->knows_all_files = is_folder && folder_has(path, STORE_FILE);
    if (run->knows_all_files && !check_folder(path, error))
        return false;
    char *table = memory_format("%s%s", path, is_folder ? "/" CALLS_FILE : "");
    bool is_read = annotations_read(table, MAX_CALLS_FILE_BYTES, &run->calls, error);
    free(table);
    for (size_t i = 0; i < run->calls.n; i++)
        vocabulary_index(&run->files, run->calls.items[i].file);
    return is_read && (!run->knows_all_files || add_stored_files(path, run, error));
}

void run_calls_free(struct run_calls *run)
{
    annotations_free(&run->calls);
    for (size_t i = 0; run->paths && i < run->files.n; i++)
        free(run->paths[i]);
    free(run->paths);
    for (size_t i = 0; run->timelines && i < run->files.n; i++)
        free(run->timelines[i].skips);
    vocabulary_free(&run->files);
    free(run->timelines);
}

struct channel_calls {
    struct interval *intervals;
    size_t *indices;
    size_t n;
};

/* `file` is NULL for any. What has no channel is on every one. */
static struct channel_calls select_calls(const struct annotations *all, const char *file,
                                         int channel)
{
    struct channel_calls channel_calls = {.intervals = NEW_ARRAY(struct interval, all->n),
                                          .indices = NEW_ARRAY(size_t, all->n),
                                          .n = 0};
    for (size_t i = 0; i < all->n; i++) {
        const struct annotation *item = &all->items[i];
        if ((item->channel ? item->channel : channel) == channel &&
            (!file || strcmp(item->file, file) == 0)) {
            channel_calls.intervals[channel_calls.n] =
                (struct interval){item->onset_s, item->offset_s};
            channel_calls.indices[channel_calls.n++] = i;
        }
    }
    return channel_calls;
}

static void match_channel(const struct run_calls *run, const char *file,
                          const struct annotations *table, int channel,
                          struct annotation_match *matched)
{
    struct channel_calls reference = select_calls(table, NULL, channel);
    struct channel_calls found = select_calls(&run->calls, file, channel);
    size_t n_pairs;
    struct pair *pairs =
        match_intervals(reference.intervals, reference.n, found.intervals, found.n, &n_pairs);
    RESERVE(matched->matches, matched->capacity, matched->n_matches + n_pairs);
    for (const struct pair *pair = pairs; pair < pairs + n_pairs; pair++) {
        const struct annotation *annotated = &table->items[reference.indices[pair->reference]];
        struct interval detected = found.intervals[pair->found];
        bool has_type = annotated->label[0] && strcmp(annotated->label, "?") != 0;
        matched->matches[matched->n_matches++] = (struct matched_call){
            .call = found.indices[pair->found],
            .type = has_type ? vocabulary_index(&matched->types, annotated->label) : -1,
            .onset_error_s = detected.onset_s - annotated->onset_s,
            .offset_error_s = detected.offset_s - annotated->offset_s,
            .is_strict = intervals_agree(detected, reference.intervals[pair->reference])};
    }
    score_errors_add(&matched->errors, file, channel,
                     &(struct intervals){reference.intervals, .n = reference.n},
                     &(struct intervals){found.intervals, .n = found.n}, pairs, n_pairs);
    matched->n_reference += reference.n;
    matched->n_found += found.n;
    free(pairs);
    free(reference.intervals);
    free(reference.indices);
    free(found.intervals);
    free(found.indices);
}

/* A row without a channel is given the lowest that the run has for the file. */
static void match_table(const struct run_calls *run, const char *file,
                        struct annotation_table *table, struct annotation_match *matched)
{
    int lowest = 0;
    for (size_t i = 0; i < run->calls.n; i++)
        if ((!lowest || run->calls.items[i].channel < lowest) &&
            strcmp(run->calls.items[i].file, file) == 0)
            lowest = run->calls.items[i].channel;
    lowest = lowest ? lowest : 1;
    for (size_t i = 0; i < table->rows.n; i++)
        if (!table->rows.items[i].channel)
            table->rows.items[i].channel = lowest;
    channel_set channels = annotation_table_channels(table, lowest);
    for (int channel = 0; (channel = channel_set_next(channels, channel));)
        match_channel(run, file, &table->rows, channel, matched);
}

static char *path_of_file(const struct run_calls *run, size_t index)
{
    return run->paths && run->paths[index] ? run->paths[index] : run->files.words[index];
}

/* A calls.csv tells nothing of the file's header, and nor does a store of squeakd 0.2. The file is
 * then opened for that, if it is still there and as long as it was. The timeline borrows from the
 * result, which may be NULL. */
static struct sound_file *complete_timeline(const char *path, struct timeline *timeline)
{
    struct sound_file *file =
        timeline->header_rate_hz ? NULL : sound_file_open(path, 0, &(struct error){0});
    if (!file)
        return NULL;
    struct timeline own = sound_file_timeline(file);
    /* The stored rate takes account of --time-expansion. */
    own.rate_hz = timeline->rate_hz ? timeline->rate_hz : own.rate_hz;
    own.length_s = (double)file->n_frames / own.rate_hz;
    if (timeline->length_s == 0 || fabs(own.length_s - timeline->length_s) < 0.001)
        *timeline = own;
    return file;
}

static bool make_times_true(const struct run_calls *run, size_t index,
                            struct annotation_table *table, enum table_times said,
                            struct error *error)
{
    struct timeline timeline = run->timelines ? run->timelines[index] : (struct timeline){0};
    struct sound_file *file = complete_timeline(path_of_file(run, index), &timeline);
    struct intervals detected = {0};
    for (size_t i = 0; timeline_differs_in_editor(&timeline) && i < run->calls.n; i++) {
        const struct annotation *call = &run->calls.items[i];
        if (strcmp(call->file, run->files.words[index]) == 0)
            intervals_add(&detected, (struct interval){call->onset_s, call->offset_s});
    }
    bool is_told = table_times_make_true(table, &timeline, said, &detected, error);
    free(detected.items);
    sound_file_close(file);
    return is_told;
}

static bool match_recording(const struct run_calls *run, size_t index,
                            struct annotation_table *table, struct annotation_match *matched,
                            struct error *error)
{
    bool is_in_run = index < run->files.n;
    if (!is_in_run) {
        const char *file = table->rows.n ? table->rows.items[0].file : "";
        log_warning(run->knows_all_files ? "%s%s%s is for no recording of this run, and is left out"
                                         : "%s%s%s: the run has no calls in this recording",
                    file, file[0] ? " in " : "", table->path);
        if (run->knows_all_files)
            return true;
    }
    double length_s = is_in_run && run->timelines ? run->timelines[index].length_s : 0;
    if ((is_in_run && !make_times_true(run, index, table, matched->table_times, error)) ||
        !annotation_table_check(table, length_s > 0 ? length_s : NAN, error))
        return false;
    match_table(run, is_in_run ? run->files.words[index] : table->path, table, matched);
    matched->n_tables++;
    return true;
}

bool annotation_match_gather(const struct run_calls *run, char *const *paths, size_t n_paths,
                             struct annotation_match *matched, struct error *error)
{
    struct paths recordings = {.items = NEW_ARRAY(char *, run->files.n), .n = run->files.n};
    for (size_t i = 0; i < recordings.n; i++)
        recordings.items[i] = path_of_file(run, i);
    struct annotation_tables tables;
    if (!n_paths)
        tables = annotation_tables_beside(&recordings);
    bool is_well = !n_paths || annotation_tables_named(&tables, &recordings, paths, n_paths, error);
    size_t n_without = 0;
    for (size_t i = 0; is_well && i < tables.n; i++) {
        n_without += !tables.items[i].path;
        is_well =
            !tables.items[i].path || match_recording(run, i, &tables.items[i], matched, error);
    }
    if (is_well && n_without && matched->n_tables)
        log_warning("%zu of %zu recordings have no annotations, and are left out", n_without,
                    run->files.n);
    annotation_tables_free(&tables);
    free(recordings.items);
    return is_well;
}

void annotation_match_free(struct annotation_match *matched)
{
    free(matched->matches);
    vocabulary_free(&matched->types);
    score_errors_free(&matched->errors);
}

double annotation_match_v_measure(const struct annotation_match *matched, const int *types)
{
    int *annotated = NEW_ARRAY(int, matched->n_matches);
    int *found = NEW_ARRAY(int, matched->n_matches);
    size_t n = 0;
    for (size_t i = 0; i < matched->n_matches; i++) {
        annotated[n] = matched->matches[i].type;
        found[n] = types[matched->matches[i].call];
        n += annotated[n] >= 0 && found[n] >= 0;
    }
    double measure = matched->types.n > 1 ? v_measure(annotated, found, n) : NAN;
    free(annotated);
    free(found);
    return measure;
}
