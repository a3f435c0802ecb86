/* Has the files of a run of analyze searched side by side, and saves their findings in order. */
#include "daemon/analysis/analysis_state.h"
#include "daemon/analysis/known_files.h"
#include "daemon/audio/standard_input.h"
#include "daemon/store/progress.h"
#include "daemon/store/relabelling.h"
#include "daemon/system/files.h"
#include "daemon/system/log.h"

#include <stdlib.h>
#include <string.h>

bool analysis_give_keys(struct file_cages *cages, const struct stored_recording *recording,
                        struct sheet_row row, struct transaction *transaction)
{
    if (fabs(row.start_time_s - recording->start_time_s) > 1)
        return false;
    if (row.metadata)
        transaction_set_metadata(transaction, recording->id, row.metadata);
    const char *cage =
        file_cages_name_for(cages, row.metadata ? row.metadata : recording->metadata);
    if (cage && strcmp(cage, recording->cage.name) != 0)
        transaction_set_cage(transaction, recording->id, cage);
    return true;
}

/* A file that is there already is noted where it lies now, and takes the keys of a sheet. */
static void update_known(const struct analysis *analysis, struct file_cages *cages, size_t file,
                         struct transaction *transaction)
{
    const struct known_file *known = &analysis->known[file];
    char *path = path_absolute(analysis->files.items[file]);
    for (size_t i = 0; i < known->n_recordings; i++) {
        const struct stored_recording *recording = known->recordings[i];
        struct sheet_row row = sheet_row_for(analysis->sheet, file, recording->channel);
        if (row.metadata && !analysis_give_keys(cages, recording, row, transaction))
            log_warning("%s keeps its start and its keys; a new start takes --force", path);
        if (!file_exists(recording->path) || strcmp(recording->path, path) == 0)
            transaction_set_path(transaction, recording->id, path, known->candidate.stamp.text);
    }
    free(path);
}

static bool is_to_be_read(const struct analysis *analysis, struct file_cages *cages, size_t file,
                          struct transaction *transaction, struct analysis_summary *summary)
{
    const struct known_file *known = &analysis->known[file];
    const char *path = analysis->files.items[file];
    if (known->repeats)
        log_info("%s is a copy of %s, and is left out", path, known->repeats);
    if (known->repeats || !analysis->results.is_added_to)
        return !known->repeats;
    if (known->has_replaced_another)
        log_error("%s has changed since it was analysed; to take it anew, analyse all with --force",
                  path);
    int channel = json_text(analysis->plan->given, "channel") ? analysis->reading.channel : 0;
    bool is_there = channel ? known_file_recording(known, channel) != NULL : known->n_recordings;
    if (is_there)
        update_known(analysis, cages, file, transaction);
    summary->n_known += is_there;
    summary->n_unread += known->has_replaced_another;
    return !is_there && !known->has_replaced_another;
}

/* 0 if the file gives that rate by itself. */
static double time_expansion_for(const char *path, uint32_t rate_hz)
{
    struct sound_file *file = sound_file_open(path, 0, &(struct error){""});
    bool needs_none = !file || file->rate_hz == rate_hz;
    sound_file_close(file);
    file = needs_none ? NULL : sound_file_open(path, 1, &(struct error){""});
    double time_expansion = file ? (double)rate_hz / file->rate_hz : 0;
    sound_file_close(file);
    return time_expansion;
}

/* The files of one result may have been added with different options. Each is read again as it was,
 * but for the options that this run is given. */
static struct reading_options options_for(const struct analysis *analysis, size_t file)
{
    const struct known_file *known = &analysis->known[file];
    const cJSON *given = analysis->plan->given;
    struct reading_options options = analysis->reading;
    options.channels = channel_set_of(options.channel);
    if (!known->n_recordings || !analysis->plan->keeps_plan)
        return options;
    if (!json_text(given, "time-expansion"))
        options.time_expansion =
            time_expansion_for(analysis->files.items[file], known->recordings[0]->rate_hz);
    bool has_sync = json_text(given, "sync-channel") || json_text(given, "sync-bit");
    if (!has_sync)
        options.sync = known->recordings[0]->sync;
    if (json_text(given, "channel") || (has_sync && known->recordings[0]->sync.channel))
        return options;
    options.channels = 0;
    for (size_t i = 0; i < known->n_recordings; i++)
        options.channels |= known->recordings[i]->channels;
    return options;
}

static bool has_one_core(const struct analysis_plan *plan)
{
    return plan->n_jobs == 1 && plan->n_cores == 1;
}

/* Returns how many it has filled in: one for each file that is to be read. */
static size_t choose_readers(const struct analysis *analysis, struct file_cages *cages,
                             struct file_reader *readers, struct analysis_summary *summary)
{
    const struct analysis_plan *plan = analysis->plan;
    const struct cage *cage = file_cages_default(cages);
    const struct engine *engine = cage_call_path(cage)->engine;
    struct transaction *transaction = transaction_create();
    cJSON *paths = cJSON_CreateArray();
    progress_begin_stage(plan->progress, STAGE_READING, 0);
    size_t n = 0;
    for (size_t i = 0; i < analysis->files.n; i++) {
        if (!is_to_be_read(analysis, cages, i, transaction, summary))
            continue;
        char *path = path_absolute(analysis->files.items[i]);
        cJSON_AddItemToArray(paths, cJSON_CreateString(path));
        plan->progress->total += file_size(standard_input_resolve(path));
        free(path);
        readers[n++] = (struct file_reader){
            .cage = cage_config(cage),
            .audio = &engine->audio,
            .options = options_for(analysis, i),
            .compares_channels = engine->config->compares_cages,
            .follows_calls = engine->config->n_triggers,
            .path = analysis->files.items[i],
            .sheet = analysis->sheet,
            .file = i,
            .known = &analysis->known[i],
            .table = analysis->reading.uses_segments ? &analysis->tables.items[i] : NULL};
    }
    /* Cores fall idle as the last files are read. */
    for (size_t i = 0; i < n; i++)
        readers[i].has_spare_core =
            !has_one_core(plan) && (plan->n_jobs == 1 || i + plan->n_jobs > n);
    char *text = json_finish(paths);
    transaction_set_plan(transaction, plan->options);
    if (n)
        transaction_note_calls_added(transaction);
    transaction_note_files(transaction, text);
    transaction_note_files_done(transaction, 0, n);
    store_save(engine->store, transaction);
    free(text);
    return n;
}

static void read_file(void *readers, struct jobs *jobs, size_t item)
{
    file_reader_read((struct file_reader *)readers + item, jobs, item);
}

static void add_to_summary(struct analysis_summary *summary, const struct file_reader *reader)
{
    for (size_t i = 0; i < reader->n_warnings; i++)
        log_warning("%s", reader->warnings[i]);
    if (reader->fault)
        log_error("%s", reader->fault);
    summary->n_read += !reader->fault;
    summary->n_unread += reader->fault != NULL;
    summary->audio_s += reader->audio_s;
    summary->skipped_s += reader->skipped_s;
    summary->n_guessed_starts += reader->has_guessed_start;
    summary->n_lost_zones += reader->has_lost_zone;
    summary->n_with_keys += reader->has_keys;
}

static bool save_file(const struct analysis *analysis, struct file_cages *cages,
                      struct animal_dictionaries *dictionaries, struct file_triggers *triggers,
                      const struct file_reader *reader, struct jobs *jobs, struct error *error)
{
    struct store *store = cage_call_path(file_cages_default(cages))->engine->store;
    struct file_saver *saver = NULL;
    bool is_well = store_flush(store, error);
    for (struct file_findings *piece; is_well && (piece = jobs_take(jobs));) {
        if (!saver)
            saver = file_saver_open(cages, dictionaries, triggers, reader->recordings,
                                    reader->n_recordings, error);
        if (saver)
            file_saver_take(saver, piece);
        progress_advance(analysis->plan->progress, piece->n_bytes_read);
        file_findings_destroy(piece);
        /* A store that has given up on the disk makes the run fail. */
        is_well = saver && (store_has_room(store) || store_flush(store, error));
    }
    file_saver_close(saver);
    return is_well;
}

/* Gives the file's new recordings their identity. Those that the earlier result had keep theirs, so
 * that the log applies to them. */
static void identify(const struct file_reader *reader, bool keeps_name,
                     struct transaction *transaction)
{
    const struct known_file *known = reader->known;
    if (keeps_name && known->n_recordings)
        transaction_inherit_source(transaction, known->recordings[0]);
    for (size_t i = 0; i < known->n_recordings; i++)
        transaction_inherit_audio(transaction, known->recordings[i]);
    transaction_identify_audio(transaction, reader->hash.text, known->candidate.stamp.text,
                               reader->options.sync, known->is_copy_of);
}

static void warn_of_copy(const char *source, const char *original)
{
    log_warning("%s has the same audio as %s, and both count", source, original);
}

bool analysis_warn_of_copies(struct store *store, uint64_t after_recording, struct error *error)
{
    struct database *database = store_read(store, error);
    if (database)
        stored_copies(database, after_recording, warn_of_copy);
    return database && database_finish(database, error);
}

static void warn_of_missing_keys(const struct stored_recordings *earlier,
                                 const struct analysis_summary *summary)
{
    if (earlier->n && strcmp(earlier->items[0].metadata, "{}") != 0 &&
        summary->n_with_keys < summary->n_read)
        log_warning("%zu of the files lack the keys that earlier ones have; "
                    "give them with --add --metadata",
                    summary->n_read - summary->n_with_keys);
}

bool analysis_read_files(const struct analysis *analysis, struct file_cages *cages,
                         struct analysis_summary *summary, struct error *error)
{
    struct store *store = cage_call_path(file_cages_default(cages))->engine->store;
    bool is_well = !analysis->results.is_added_to || analysis_take_up(analysis, store, error);
    struct file_reader *readers = NEW_ARRAY(struct file_reader, analysis->files.n);
    size_t n = is_well ? choose_readers(analysis, cages, readers, summary) : 0;

    struct jobs *jobs = jobs_start((struct jobs_plan){.n_items = n,
                                                      .n_threads = analysis->plan->n_jobs,
                                                      .has_one_core = has_one_core(analysis->plan),
                                                      .work = read_file,
                                                      .discard = file_findings_destroy,
                                                      .user = readers});
    struct animal_dictionaries dictionaries = {0};
    struct file_triggers triggers = {&analysis->cage.detector};
    for (size_t i = 0; is_well && i < n; i++) {
        is_well = save_file(analysis, cages, &dictionaries, &triggers, &readers[i], jobs, error);
        if (!is_well)
            break;
        add_to_summary(summary, &readers[i]);
        struct transaction *transaction = transaction_create();
        identify(&readers[i], !analysis->plan->n_inputs, transaction);
        transaction_note_files_done(transaction, i + 1, n);
        store_save(store, transaction);
    }
    jobs_finish(jobs);
    file_triggers_finish(&triggers, analysis->plan->config);
    animal_dictionaries_free(&dictionaries);
    for (size_t i = 0; i < n; i++)
        file_reader_free(&readers[i]);
    free(readers);
    warn_of_missing_keys(&analysis->earlier, summary);
    const struct stored_recordings *earlier = &analysis->earlier;
    bool follows = analysis->results.is_added_to && earlier->n;
    return is_well && store_flush(store, error) &&
           analysis_warn_of_copies(store, follows ? earlier->items[earlier->n - 1].id : 0, error);
}
