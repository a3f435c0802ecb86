#include "daemon/analysis/analysis_state.h"

#include "core/text.h"
#include "daemon/analysis/carry_over.h"
#include "daemon/analysis/plan.h"
#include "daemon/audio/standard_input.h"
#include "daemon/engine/calls_file.h"
#include "daemon/map/stored_calls_map.h"
#include "daemon/proofreading/applying.h"
#include "daemon/store/calls.h"
#include "daemon/store/edits.h"
#include "daemon/store/events.h"
#include "daemon/store/notices.h"
#include "daemon/store/progress.h"
#include "daemon/store/recordings.h"
#include "daemon/store/training_sets.h"
#include "daemon/system/files.h"
#include "daemon/system/log.h"
#include "proto/events.h"
#include "proto/provenance.h"

#include <malloc.h>
#include <stdlib.h>

/* A file that is named twice, or also by its folder or by a link, is taken once. */
static void drop_repeated_paths(struct paths *files)
{
    struct vocabulary seen = {0};
    size_t n_kept = 0;
    for (size_t i = 0; i < files->n; i++) {
        char *real_path = realpath(files->items[i], NULL);
        if ((size_t)vocabulary_index(&seen, real_path ? real_path : files->items[i]) == n_kept)
            files->items[n_kept++] = files->items[i];
        else
            free(files->items[i]);
        free(real_path);
    }
    if (n_kept < files->n)
        log_info("files that are named more than once count once: %zu", files->n - n_kept);
    files->n = n_kept;
    vocabulary_free(&seen);
}

static bool find_own_files(const char *folder, struct paths *files, struct error *error)
{
    struct database *database = database_open_to_read(folder, error);
    if (!database)
        return false;
    struct stored_recordings all = stored_whole_recordings(database);
    bool is_found =
        stored_check_finished(database, folder, error) &&
        (!stored_is_live(database) ||
         error_set(error, "%s holds a daemon's store, which is never replaced", folder));
    struct vocabulary paths = {0};
    for (size_t i = 0; is_found && i < all.n; i++) {
        const char *path = all.items[i].path ? all.items[i].path : all.items[i].source;
        is_found = file_exists(path) ||
                   error_set(error,
                             "%.600s is not there any more; show where it is in the dashboard's "
                             "Proofread view",
                             path);
        if ((size_t)vocabulary_index(&paths, path) == files->n)
            paths_append(files, path);
    }
    vocabulary_free(&paths);
    stored_recordings_free(&all);
    return database_finish(database, is_found ? error : &(struct error){""}) && is_found &&
           (files->n || error_set(error, "%s has no files", folder));
}

static bool find_files(const struct analysis_plan *plan, struct paths *files, struct error *error)
{
    if (!plan->n_inputs)
        return find_own_files(plan->folder, files, error);
    for (size_t i = 0; i < plan->n_inputs; i++)
        if (strcmp(plan->inputs[i], "-") == 0)
            paths_append(files, plan->stream_name);
        else if (!paths_add(files, plan->inputs[i], sound_endings, error))
            return false;
    drop_repeated_paths(files);
    return files->n || error_set(error, "there is no sound file in %s", plan->inputs[0]);
}

static bool find_inputs(struct analysis *analysis, struct error *error)
{
    const struct analysis_plan *plan = analysis->plan;
    char *settings = analysis_settings(analysis);
    bool is_found = plan->is_merge ? parts_survey(&analysis->parts, plan, settings, error)
                                   : file_triggers_check(plan->config, &analysis->cage,
                                                         analysis->reading.uses_segments, error) &&
                                         find_files(plan, &analysis->files, error);
    free(settings);
    const struct paths *files = plan->is_merge ? &analysis->parts.files : &analysis->files;
    return is_found && (!plan->sheet_path ||
                        (analysis->sheet = sheet_read(plan->sheet_path, "file", files, error)));
}

/* This comes last, so that a mistake on the command line does not cost the stream. */
static bool take_stream(const struct analysis *analysis, struct error *error)
{
    const struct analysis_plan *plan = analysis->plan;
    size_t index = 0;
    while (index < plan->n_inputs && strcmp(plan->inputs[index], "-") != 0)
        index++;
    if (index == plan->n_inputs)
        return true;
    if (!standard_input_take(plan->stream_name, error))
        return false;
    struct candidate stream = candidate_at(plan->stream_name);
    for (size_t i = 0; analysis->results.is_added_to && i < analysis->earlier.n; i++)
        if (strcmp(analysis->earlier.items[i].source, plan->stream_name) == 0 &&
            !candidate_has_audio_of(&stream, &analysis->earlier.items[i]))
            return error_set(error, "%.300s has other audio that is called %.300s; give --name",
                             plan->folder, plan->stream_name);
    return true;
}

char *analysis_settings(const struct analysis *analysis)
{
    return provenance_json(analysis->plan->config, &analysis->cage,
                           analysis->reading.uses_segments);
}

struct analysis *analysis_prepare(const struct analysis_plan *plan, struct error *error)
{
    struct analysis *analysis = NEW(struct analysis);
    analysis->plan = plan;
    if (plan_reading_options(plan->options, &analysis->reading, error) &&
        plan_cage(plan->options, plan->config, &analysis->cage, error) &&
        find_inputs(analysis, error) && analysis_open_results(analysis, error) &&
        take_stream(analysis, error)) {
        plan_note_settings(plan->options, plan->config, &analysis->cage);
        analysis->known = known_files_find(&analysis->files, analysis->sheet, &analysis->earlier);
        if (analysis->reading.uses_segments)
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
    known_files_free(analysis->known, analysis->files.n);
    stored_recordings_free(&analysis->earlier);
    free(analysis->earlier_names);
    free(analysis->earlier_id);
    database_close(analysis->replaced);
    annotation_tables_free(&analysis->tables);
    sheet_destroy(analysis->sheet);
    paths_free(&analysis->files);
    parts_free(&analysis->parts);
    free(analysis);
}

/* From the input, so that the same run gives the same ids, and another run others. A merge gets
 * that of one run on all its files. A result that is made from its own files always gets another,
 * which is how a dashboard's clients learn of it. */
static uint32_t make_store_id(const struct analysis *analysis)
{
    const struct parts *parts = &analysis->parts;
    char *settings = analysis_settings(analysis);
    uint64_t hash = text_hash(0, settings);
    for (size_t i = 0; i < analysis->files.n; i++)
        hash = text_hash(hash + file_size(standard_input_resolve(analysis->files.items[i])),
                         analysis->files.items[i]);
    if (!analysis->plan->n_inputs && analysis->earlier_id)
        hash = text_hash(hash, analysis->earlier_id);
    for (size_t i = 0; i < parts->files.n; i++)
        hash = text_hash(hash + parts->file_bytes[i], parts->files.items[i]);
    free(settings);
    return (uint32_t)hash;
}

/* A dictionary is learned from all the files at the end. Files that are added later take its labels
 * as they are, unless it rested on too few calls, or is of song, which may have changed since. */
static bool is_to_be_learned(const struct analysis *analysis, struct database *database,
                             struct live_dictionary *live)
{
    const struct results *results = &analysis->results;
    struct dictionary *newest = live_dictionary_newest(live);
    struct training_pool pool = {live_dictionary_identity(live)->id, GRID_VERSION};
    bool is_song = preset_detectors[live_dictionary_identity(live)->preset].kind == CALL_SONG;
    bool keeps_labels = results->is_added_to && results->was_finished && newest &&
                        (!(newest->provisional || is_song) ||
                         !stored_unlearned_count(database, pool, INT64_MAX, 1));
    dictionary_release(newest);
    keeps_labels |=
        analysis->plan->is_merge && vocabulary_find(&analysis->parts.grown, pool.dictionary) < 0;
    return !keeps_labels && !live_dictionary_is_frozen(live) && !analysis->cage.import[0];
}

static bool learn_final_dictionaries(const struct analysis *analysis, struct engine *engine,
                                     struct error *error)
{
    struct database *database = store_read(engine->store, error);
    bool is_well = database;
    struct live_dictionary *live;
    for (size_t i = 0; is_well && (live = dictionary_registry_at(engine->registry, i)); i++) {
        bool is_due = is_to_be_learned(analysis, database, live);
        is_well =
            !database_check(database, error) &&
            (!is_due || learn_from_store(live, &engine->config->dictionary, engine->store, error));
    }
    database_close(database);
    return is_well;
}

/* Earlier runs have done all there is to do for the recordings up to this one. It may be 0. */
static uint64_t last_finished_recording(const struct analysis *analysis)
{
    const struct stored_recordings *earlier = &analysis->earlier;
    bool has_some = analysis->results.is_added_to && !analysis->results.is_unfinished && earlier->n;
    return has_some ? earlier->items[earlier->n - 1].id : 0;
}

/* Gives the calls their labels, and then all that users have said of them. */
static bool label_calls(struct analysis *analysis, struct engine *engine, struct error *error)
{
    struct progress *progress = analysis->plan->progress;
    progress_begin_stage(progress, STAGE_LEARNING, 0);
    bool is_well = learn_final_dictionaries(analysis, engine, error) &&
                   relabeller_catch_up(engine->relabeller, 0, progress, error) &&
                   log_apply_to_recordings(engine, last_finished_recording(analysis), error) &&
                   carry_over_finish(analysis->replaced, &analysis->parts, engine, error) &&
                   relabeller_catch_up(engine->relabeller, 0, progress, error);
    database_close(analysis->replaced);
    analysis->replaced = NULL;
    return is_well;
}

static void count_types(struct engine *engine, struct database *database,
                        struct analysis_summary *summary)
{
    summary->n_types = stored_type_count(database);
    struct live_dictionary *live;
    for (size_t i = 0; (live = dictionary_registry_at(engine->registry, i)); i++) {
        struct dictionary *dictionary = live_dictionary_newest(live);
        if (dictionary && stored_issued(database, dictionary->id).version) {
            summary->n_dictionaries++;
            summary->is_provisional |= dictionary->provisional;
        }
        dictionary_release(dictionary);
    }
}

static void warn_of_lost_name(const char *name)
{
    log_warning("no type has the name \"%s\" any more", name);
}

/* Of this run, whose events follow this one. */
static bool sum_up(const struct analysis *analysis, struct engine *engine, uint64_t after_seq,
                   struct analysis_summary *summary, struct error *error)
{
    struct database *database = store_read(engine->store, error);
    if (!database)
        return false;
    count_types(engine, database, summary);
    stored_lost_type_names(database, analysis->earlier_names, warn_of_lost_name);
    summary->n_in_gaps = stored_gap_call_count(database, after_seq);
    summary->masked_s = stored_gaps_s(database, after_seq, health_words[HEALTH_MASKED].name);
    summary->faulty_s = stored_gaps_s(database, after_seq, NULL) - summary->masked_s -
                        stored_gaps_s(database, after_seq, SKIPPED_REASON);
    summary->n_overheard = stored_event_count(database, after_seq, TOPIC_OVERHEARD);
    summary->n_pulses = stored_event_count(database, after_seq, TOPIC_PULSE);
    summary->n_interference = stored_event_count(database, after_seq, TOPIC_INTERFERENCE);
    return database_finish(database, error);
}

/* The clips are written by now, so that the examples can be calls that have one. */
static bool find_notices(const struct analysis *analysis, struct engine *engine,
                         struct analysis_summary *summary, struct error *error)
{
    struct transaction *transaction = transaction_create();
    transaction_unjudge_for_recordings(transaction, last_finished_recording(analysis));
    store_save(engine->store, transaction);
    return watcher_catch_up(engine->store, &summary->n_notices, error);
}

static bool analyse(struct analysis *analysis, struct engine *engine,
                    struct analysis_summary *summary, struct error *error)
{
    bool is_merge = analysis->plan->is_merge;
    bool has_only_parts_work = is_merge && !analysis->replaced;
    uint64_t earlier_seq = is_merge ? 0 : store_status(engine->store).last_seq;
    struct file_cages *cages = file_cages_open(engine, &analysis->cage, &analysis->earlier, error);
    if (!cages)
        return false;
    uint64_t earlier_call = is_merge ? 0 : store_last_call(engine->store);
    bool is_read = is_merge ? analysis_place_parts(analysis, cages, summary, error)
                            : analysis_read_files(analysis, cages, summary, error);
    file_cages_close(cages);
    malloc_trim(0); /* what the clips have left, before learning needs its own */

    const struct map_config *map = &engine->config->map;
    if (!is_read || !label_calls(analysis, engine, error) ||
        (map->enabled && !map_each_day(engine->store, (enum preset)analysis->cage.preset, map,
                                       earlier_call, error)))
        return false;

    progress_begin_stage(analysis->plan->progress, STAGE_WRITING, 0);
    if (!is_merge)
        summary->clips = audio_writer_finish(engine->audio_writer);
    if (!find_notices(analysis, engine, summary, error) ||
        !sum_up(analysis, engine, earlier_seq, summary, error) ||
        !calls_file_write(engine->store, &summary->n_calls, error))
        return false;
    struct transaction *transaction = transaction_create();
    transaction_note_finished(transaction, summary->n_unread);
    if (has_only_parts_work)
        transaction_note_merged_work(transaction);
    store_save(engine->store, transaction);
    return true;
}

/* Gives the new store what it takes from other stores. */
static bool begin_store(const struct analysis *analysis, const char *id, struct error *error)
{
    const char *folder = analysis->results.working_folder;
    if (!analysis->plan->is_merge)
        return !analysis->replaced ||
               carry_over_begin(analysis->replaced, transaction_create(), folder, id, error);
    if (!carry_over_begin(analysis->replaced, analysis_note_parts(analysis), folder, id, error))
        return false;
    if (analysis_copy_parts(analysis, error))
        return true;
    results_discard(&analysis->results);
    return false;
}

bool analysis_run(struct analysis *analysis, struct analysis_summary *summary, struct error *error)
{
    const struct analysis_plan *plan = analysis->plan;
    *summary = (struct analysis_summary){0};
    char id[16];
    snprintf(id, sizeof id, "%08x", make_store_id(analysis));
    bool is_added_to = analysis->results.is_added_to;
    if (!begin_store(analysis, id, error))
        return false;
    struct engine *engine = engine_open(
        plan->config,
        (struct engine_options){.folder = analysis->results.working_folder,
                                .mode = plan->sink.publish && !is_added_to ? ENGINE_BATCH
                                                                           : ENGINE_BATCH_QUIET,
                                .clock = system_clock,
                                .sink = plan->sink,
                                .store_id = id},
        error);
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
