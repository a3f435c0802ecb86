#include "daemon/analysis/analysis.h"

#include "config/settings.h"
#include "core/text.h"
#include "daemon/analysis/calls_file.h"
#include "daemon/analysis/carry_over.h"
#include "daemon/analysis/known_files.h"
#include "daemon/audio/clips.h"
#include "daemon/dictionary/import.h"
#include "daemon/dictionary/relabel.h"
#include "daemon/map/stored_calls_map.h"
#include "daemon/store/progress.h"
#include "daemon/store/recordings.h"
#include "daemon/system/files.h"
#include "daemon/system/log.h"
#include "proto/events.h"
#include "proto/provenance.h"

#include <stdlib.h>
#include <string.h>

struct analysis {
    const struct analysis_plan *plan;
    struct cage_config cage; /* all the files are one cage */
    struct paths files;
    struct sheet *sheet; /* may be NULL */
    struct annotation_tables tables;
    struct results results;
};

/* `earlier` are the settings of a result that is added to, or NULL. They stand in for any not
 * given. */
static bool choose_cage(const struct analysis_plan *plan, const char *earlier,
                        struct cage_config *cage, struct error *error)
{
    *cage = cage_config_default("files");
    struct cage_config was = *cage;
    if (earlier && !provenance_read_cage(earlier, &was, &(struct audio_config){0}, error))
        return false;
    cage->preset = was.preset;
    memcpy(cage->import, was.import, sizeof was.import);
    memcpy(cage->model, was.model, sizeof was.model);
    const char *const given[][2] = {
        {"preset", plan->preset}, {"import", plan->dictionary_path}, {"model", plan->model_path}};
    for (size_t i = 0; i < COUNT_OF(given); i++)
        if (given[i][1] &&
            !setting_parse(section_setting(cage_section, given[i][0]), given[i][1], cage, error))
            return false;
    if (!cage_config_resolve(cage, plan->config, error) || !import_check(cage, error))
        return false;
    char *settings = provenance_json(plan->config, cage, plan->reading.uses_segments);
    bool is_alike = !earlier || provenance_check_alike(earlier, settings, error) ||
                    error_prefix(error, "%s can only be added to in the same way", plan->folder);
    free(settings);
    return is_alike;
}

static bool read_known(const char *folder, struct stored_recordings *known, struct error *error)
{
    struct database *database = database_open_to_read(folder, error);
    if (database)
        *known = stored_recordings(database, NULL, 0, INT64_MAX);
    return database && database_finish(database, error);
}

static bool open_results(struct analysis *analysis, struct error *error)
{
    const struct analysis_plan *plan = analysis->plan;
    struct stored_recordings known = {0};
    bool is_open = results_open(&analysis->results, plan->folder, plan->earlier, error) &&
                   (!analysis->results.is_added_to || read_known(plan->folder, &known, error)) &&
                   choose_cage(plan, known.n ? known.items[known.n - 1].settings : NULL,
                               &analysis->cage, error);
    stored_recordings_free(&known);
    return is_open;
}

static bool find_files(const struct analysis_plan *plan, struct paths *files, struct error *error)
{
    for (size_t i = 0; i < plan->n_inputs; i++)
        if (!paths_add(files, plan->inputs[i], sound_endings, error))
            return false;
    return files->n || error_set(error, "there is no sound file in %s", plan->inputs[0]);
}

struct analysis *analysis_prepare(const struct analysis_plan *plan, struct error *error)
{
    struct analysis *analysis = NEW(struct analysis);
    analysis->plan = plan;
    if (find_files(plan, &analysis->files, error) &&
        (!plan->sheet_path ||
         (analysis->sheet = sheet_read(plan->sheet_path, &analysis->files, error))) &&
        open_results(analysis, error)) {
        if (plan->reading.uses_segments)
            analysis->tables = annotation_tables_beside(&analysis->files);
        return analysis;
    }
    analysis_destroy(analysis);
    return NULL;
}

void analysis_destroy(struct analysis *analysis)
{
    if (!analysis)
        return;
    results_close(&analysis->results);
    annotation_tables_free(&analysis->tables);
    sheet_destroy(analysis->sheet);
    paths_free(&analysis->files);
    free(analysis);
}

/* From the input, so that the same run gives the same ids, and another run others. */
static char *make_store_id(const struct analysis *analysis)
{
    const struct analysis_plan *plan = analysis->plan;
    char *settings = provenance_json(plan->config, &analysis->cage, plan->reading.uses_segments);
    uint64_t hash = text_hash(0, settings);
    for (size_t i = 0; i < analysis->files.n; i++)
        hash = text_hash(hash + file_size(analysis->files.items[i]), analysis->files.items[i]);
    free(settings);
    return memory_format("%08x", (uint32_t)hash);
}

static bool note_files_done(struct store *store, size_t n_done, size_t n_files, struct error *error)
{
    struct transaction *transaction = transaction_create();
    transaction_note_files_done(transaction, n_done, n_files);
    store_save(store, transaction);
    return store_flush(store, error);
}

static void remove_clip(void *folder, uint64_t call)
{
    char *path = clip_path(folder, call);
    folder_remove(path);
    free(path);
}

/* Of a result that is added to. Writes the recordings that it then has. */
static bool take_up(const struct results *results, struct store *store,
                    struct stored_recordings *known, struct error *error)
{
    struct database *database = store_read(store, error);
    if (!database)
        return false;
    stored_partial_calls(database, remove_clip, (void *)results->folder);
    if (!database_finish(database, error) || !results_withdraw_table(results, error))
        return false;
    struct transaction *transaction = transaction_create();
    transaction_take_up(transaction);
    store_save(store, transaction);
    return store_flush(store, error) && read_known(results->folder, known, error);
}

/* Returns how many it has filled in: one for each file that is to be read. */
static size_t choose_readers(const struct analysis *analysis, const struct cage *cage,
                             const struct stored_recordings *known, struct file_reader *readers,
                             struct analysis_summary *summary)
{
    const struct analysis_plan *plan = analysis->plan;
    size_t n = 0;
    for (size_t i = 0; i < analysis->files.n; i++) {
        const char *path = analysis->files.items[i];
        enum acquaintance acquaintance = known->n ? file_acquaintance(known, path) : FILE_IS_NEW;
        summary->n_known += acquaintance == FILE_IS_KNOWN;
        summary->n_unread += acquaintance == FILE_HAS_CHANGED;
        if (acquaintance == FILE_HAS_CHANGED)
            log_error(
                "%s has changed since it was analysed; to take it anew, analyse all with --force",
                path);
        if (acquaintance != FILE_IS_NEW)
            continue;
        plan->progress->total += file_size(path);
        readers[n++] = (struct file_reader){
            .cage = cage_config(cage),
            .audio = &cage_call_path(cage)->engine->audio,
            .options = plan->reading,
            .path = path,
            .sheet = analysis->sheet,
            .file = i,
            .table = plan->reading.uses_segments ? &analysis->tables.items[i] : NULL};
    }
    return n;
}

static void read_file(void *readers, struct jobs *jobs, size_t item)
{
    file_reader_read((struct file_reader *)readers + item, jobs, item);
}

static void add_to_summary(struct analysis_summary *summary, const struct file_reader *reader)
{
    if (reader->fault)
        log_error("%s", reader->fault);
    summary->n_read += !reader->fault;
    summary->n_unread += reader->fault != NULL;
    summary->audio_s += reader->audio_s;
    summary->skipped_s += reader->skipped_s;
    summary->n_guessed_starts += reader->has_guessed_start;
}

static bool read_files(const struct analysis *analysis, struct cage *cage,
                       struct analysis_summary *summary, struct error *error)
{
    struct store *store = cage_call_path(cage)->engine->store;
    struct stored_recordings known = {0};
    bool is_well =
        !analysis->results.is_added_to || take_up(&analysis->results, store, &known, error);
    struct file_reader *readers = NEW_ARRAY(struct file_reader, analysis->files.n);
    size_t n = is_well ? choose_readers(analysis, cage, &known, readers, summary) : 0;
    stored_recordings_free(&known);

    struct jobs *jobs = jobs_start((struct jobs_plan){.n_items = n,
                                                      .n_threads = analysis->plan->n_jobs,
                                                      .work = read_file,
                                                      .discard = heard_events_destroy,
                                                      .user = readers});
    struct telling telling = {.cage = cage, .progress = analysis->plan->progress};
    is_well = is_well && note_files_done(store, 0, n, error);
    for (size_t i = 0; is_well && i < n; i++) {
        /* A store that has given up on the disk makes the run fail. */
        for (struct heard_events *events;
             (is_well = store_has_room(store)) && (events = jobs_take(jobs));)
            telling_tell(&telling, events);
        if (is_well)
            add_to_summary(summary, &readers[i]);
        is_well = is_well ? note_files_done(store, i + 1, n, error)
                          : store_flush(store, error) && error_set(error, "the disk has failed");
    }
    jobs_finish(jobs);
    telling_free(&telling);
    for (size_t i = 0; i < n; i++)
        free(readers[i].fault);
    free(readers);
    return is_well;
}

/* So that all calls are labelled by one version, which has been learned from all the files. Files
 * that are added later have been labelled by that already. */
static bool learn_final_dictionary(const struct results *results, struct engine *engine,
                                   struct live_dictionary *live, struct error *error)
{
    struct dictionary *earlier =
        live && results->is_added_to && results->was_finished ? live_dictionary_newest(live) : NULL;
    bool keeps_labels = earlier;
    dictionary_release(earlier);
    return !live || keeps_labels || live_dictionary_is_frozen(live) ||
           (learn_from_store(live, &engine->config->dictionary, engine->store, error) &&
            relabel_calls(engine->store, live, &(struct progress){0}, error));
}

/* Of this run, whose events follow this one. */
static bool add_up_gaps(struct store *store, uint64_t after_seq, struct analysis_summary *summary,
                        struct error *error)
{
    struct database *database = store_read(store, error);
    if (!database)
        return false;
    summary->masked_s = stored_gaps_s(database, after_seq, health_words[HEALTH_MASKED].name);
    summary->faulty_s = stored_gaps_s(database, after_seq, NULL) - summary->masked_s -
                        stored_gaps_s(database, after_seq, SKIPPED_REASON);
    return database_finish(database, error);
}

static bool analyse(const struct analysis *analysis, struct engine *engine,
                    struct analysis_summary *summary, struct error *error)
{
    uint64_t earlier_seq = store_status(engine->store).last_seq;
    struct cage *cage = cage_open(engine, &analysis->cage, NULL, error);
    if (!cage)
        return false;
    struct live_dictionary *live = call_path_dictionary(cage_call_path(cage));
    bool is_read = read_files(analysis, cage, summary, error);
    cage_close(cage);

    const struct map_config *map = &engine->config->map;
    bool lacks_map = map->enabled && !engine->mapper;
    if (!is_read || !learn_final_dictionary(&analysis->results, engine, live, error) ||
        (analysis->results.lock_fd >= 0 &&
         !carry_over(analysis->results.folder, engine, live, error)) ||
        (lacks_map && !map_last_calls(engine->store, &analysis->cage, map, error)))
        return false;
    struct dictionary *dictionary = live ? live_dictionary_newest(live) : NULL;
    summary->n_types = dictionary ? dictionary->n_entries : 0;
    summary->is_provisional = dictionary && dictionary->provisional;
    dictionary_release(dictionary);
    summary->n_lost_clips = audio_writer_finish(engine->audio_writer);
    if (!add_up_gaps(engine->store, earlier_seq, summary, error) ||
        !calls_file_write(engine->store, &summary->n_calls, error))
        return false;
    struct transaction *transaction = transaction_create();
    transaction_note_finished(transaction, summary->n_unread);
    store_save(engine->store, transaction);
    return true;
}

bool analysis_run(struct analysis *analysis, struct analysis_summary *summary, struct error *error)
{
    const struct analysis_plan *plan = analysis->plan;
    *summary = (struct analysis_summary){0};
    char *id = make_store_id(analysis);
    bool is_added_to = analysis->results.is_added_to;
    struct engine *engine = engine_open(
        plan->config,
        (struct engine_options){.folder = analysis->results.working_folder,
                                .mode = plan->sink.publish && !is_added_to ? ENGINE_BATCH
                                                                           : ENGINE_BATCH_QUIET,
                                .clock = system_clock,
                                .sink = plan->sink,
                                .store_id = id},
        error);
    free(id);
    if (!engine)
        return false;
    event_sink_publish(plan->sink, event_hello(plan->config->host, store_id(engine->store)));
    bool is_well = analyse(analysis, engine, summary, error);
    is_well = engine_close(engine, is_well ? error : &(struct error){0}) && is_well;
    if (!is_well)
        return error_prefix(error,
                            "%s is unfinished; once this is mended, run the same command again",
                            analysis->results.working_folder);
    /* An empty result would only stand in the way of the corrected command. */
    if (summary->n_unread && summary->audio_s == 0 && !is_added_to) {
        results_discard(&analysis->results);
        return error_set(error, "no file could be read, so %s is as it was", plan->folder);
    }
    return results_finish(&analysis->results, !summary->n_unread, error);
}
