#include "daemon/analysis/analysis.h"

#include "config/settings.h"
#include "core/text.h"
#include "daemon/analysis/calls_file.h"
#include "daemon/analysis/results.h"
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

struct analysis {
    const struct analysis_plan *plan;
    struct cage_config cage; /* all the files are one cage */
    struct paths files;
    struct sheet *sheet; /* may be NULL */
    struct annotation_tables tables;
    struct results results;
};

static bool choose_cage(const struct analysis_plan *plan, struct cage_config *cage,
                        struct error *error)
{
    *cage = cage_config_default("files");
    return (!plan->preset ||
            setting_parse(section_setting(cage_section, "preset"), plan->preset, cage, error)) &&
           (!plan->dictionary_path || setting_parse(section_setting(cage_section, "import"),
                                                    plan->dictionary_path, cage, error)) &&
           cage_config_resolve(cage, plan->config, error) && import_check(cage, error);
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
    if (choose_cage(plan, &analysis->cage, error) && find_files(plan, &analysis->files, error) &&
        (!plan->sheet_path ||
         (analysis->sheet = sheet_read(plan->sheet_path, &analysis->files, error))) &&
        results_open(&analysis->results, plan->folder, plan->replaces_earlier, error)) {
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

static bool read_files(const struct analysis *analysis, struct cage *cage,
                       struct analysis_summary *summary, struct error *error)
{
    const struct paths *files = &analysis->files;
    struct file_reader reader = {.cage = cage,
                                 .options = analysis->plan->reading,
                                 .sheet = analysis->sheet,
                                 .tables = analysis->plan->reading.uses_segments ? &analysis->tables
                                                                                 : NULL,
                                 .progress = analysis->plan->progress};
    for (size_t i = 0; i < files->n; i++)
        reader.progress->total += file_size(files->items[i]);
    struct store *store = cage_call_path(cage)->engine->store;
    for (; reader.file < files->n; reader.file++) {
        if (!note_files_done(store, reader.file, files->n, error))
            return false;
        bool is_read = file_reader_read(&reader, files->items[reader.file], error);
        if (!is_read)
            log_error("%s", error->message);
        summary->n_read += is_read;
        summary->n_unread += !is_read;
    }
    summary->audio_s = reader.audio_s;
    summary->skipped_s = reader.skipped_s;
    summary->n_guessed_starts = reader.n_guessed_starts;
    return store_flush(store, error);
}

/* So that all calls are labelled by one version, which has been learned from all the files. */
static bool learn_final_dictionary(struct engine *engine, struct live_dictionary *live,
                                   struct error *error)
{
    return !live || live_dictionary_is_frozen(live) ||
           (learn_from_store(live, &engine->config->dictionary, engine->store, error) &&
            relabel_calls(engine->store, live, &(struct progress){0}, error));
}

static bool add_up_gaps(struct store *store, struct analysis_summary *summary, struct error *error)
{
    struct database *database = store_read(store, error);
    if (!database)
        return false;
    summary->masked_s = stored_gaps_s(database, health_words[HEALTH_MASKED].name);
    summary->faulty_s =
        stored_gaps_s(database, NULL) - summary->masked_s - stored_gaps_s(database, SKIPPED_REASON);
    return database_finish(database, error);
}

static bool analyse(const struct analysis *analysis, struct engine *engine,
                    struct analysis_summary *summary, struct error *error)
{
    struct cage *cage = cage_open(engine, &analysis->cage, NULL, error);
    if (!cage)
        return false;
    struct live_dictionary *live = call_path_dictionary(cage_call_path(cage));
    bool is_read = read_files(analysis, cage, summary, error);
    cage_close(cage);

    const struct map_config *map = &engine->config->map;
    bool lacks_map = map->enabled && !engine->mapper;
    if (!is_read || !learn_final_dictionary(engine, live, error) ||
        (lacks_map && !map_last_calls(engine->store, &analysis->cage, map, error)))
        return false;
    struct dictionary *dictionary = live ? live_dictionary_newest(live) : NULL;
    summary->n_types = dictionary ? dictionary->n_entries : 0;
    summary->is_provisional = dictionary && dictionary->provisional;
    dictionary_release(dictionary);
    summary->n_lost_clips = audio_writer_finish(engine->audio_writer);
    if (!add_up_gaps(engine->store, summary, error) ||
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
    event_sink_publish(plan->sink, event_hello(plan->config->host, id));
    struct engine *engine = engine_open(
        plan->config,
        (struct engine_options){.folder = analysis->results.working_folder,
                                .mode = plan->sink.publish ? ENGINE_BATCH : ENGINE_BATCH_QUIET,
                                .clock = system_clock,
                                .sink = plan->sink,
                                .store_id = id},
        error);
    free(id);
    if (!engine)
        return false;
    bool is_well = analyse(analysis, engine, summary, error);
    is_well = engine_close(engine, is_well ? error : &(struct error){0}) && is_well;
    if (!is_well)
        return error_prefix(error,
                            "%s is unfinished; once this is mended, run the same command again",
                            analysis->results.working_folder);
    /* An empty result would only stand in the way of the corrected command. */
    if (summary->n_unread && summary->audio_s == 0) {
        results_discard(&analysis->results);
        return error_set(error, "no file could be read, so %s is as it was", plan->folder);
    }
    return results_finish(&analysis->results, !summary->n_unread, error);
}
