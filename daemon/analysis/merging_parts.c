/* Fills the store of a merge from its parts, as reading_files.c does from files. */
#include "daemon/analysis/analysis_state.h"
#include "daemon/audio/clips.h"
#include "daemon/dictionary/edits.h"
#include "daemon/engine/current_store.h"
#include "daemon/store/progress.h"
#include "daemon/store/relabelling.h"
#include "daemon/system/log.h"
#include "proto/provenance.h"

#include <stdlib.h>

enum {
    PAGE_RECORDINGS = 1000,
};

/* What users have done in a result that is replaced holds for all the recordings that it has. */
static void leave_replaced_logs(const struct analysis *analysis, struct database *database)
{
    for (size_t i = 0; analysis->replaced && i < analysis->earlier.n; i++)
        merging_leave_log_of(database, analysis->earlier.items[i].audio);
}

static bool copy_parts(const struct analysis *analysis, struct database *database,
                       struct error *error)
{
    const struct analysis_plan *plan = analysis->plan;
    merging_begin(database, "");
    leave_replaced_logs(analysis, database);
    progress_begin_stage(plan->progress, STAGE_COPYING, analysis->parts.n);
    for (size_t i = 0; i < analysis->parts.n; i++) {
        struct part *part = &analysis->parts.items[i];
        if (!store_merge_current(database, &part->merged, plan->config, error))
            return false;
        if (part->merged.has_left_log &&
            !(part->last_change_s < stored_merge_time_s(analysis->replaced)) &&
            !isnan(part->last_change_s))
            log_warning("%s has changes of its own that are not taken, since those in %s hold for "
                        "its recordings",
                        part->merged.folder, plan->folder);
        progress_advance(plan->progress, 1);
    }
    return true;
}

bool analysis_copy_parts(const struct analysis *analysis, struct error *error)
{
    struct store_file file = store_file_of(analysis->results.working_folder);
    bool is_copied =
        !store_file_prepare(&file, error) && copy_parts(analysis, file.database, error);
    store_file_close(&file);
    return is_copied;
}

struct transaction *analysis_note_parts(const struct analysis *analysis)
{
    cJSON *folders = cJSON_CreateStringArray((const char *const *)analysis->plan->inputs,
                                             (int)analysis->plan->n_inputs);
    char *text = json_finish(folders);
    struct transaction *transaction = transaction_create();
    transaction_set_plan(transaction, analysis->plan->options);
    transaction_note_merge(transaction, clock_wall_s(system_clock));
    transaction_note_files(transaction, text);
    free(text);
    return transaction;
}

struct placing {
    struct analysis *analysis;
    struct file_cages *cages;
    struct animal_dictionaries dictionaries;
    struct vocabulary replaced_audio;
    char *settings; /* These are the ones that the merge, and not a part, decides. */
    size_t n_visited;
};

typedef bool recording_fn(struct placing *self, const struct stored_recording *recording,
                          struct transaction *transaction, struct error *error);

static bool give_keys(struct placing *self, const struct stored_recording *recording,
                      struct transaction *transaction, struct error *error)
{
    (void)error;
    const struct analysis *analysis = self->analysis;
    struct sheet_row row = sheet_row_for(
        analysis->sheet, analysis->parts.file_of_recording[self->n_visited], recording->channel);
    if (!analysis_give_keys(self->cages, recording, row, transaction))
        log_warning("%s keeps its start and its keys; for a new start, analyse it again",
                    recording->source);
    return true;
}

static bool give_dictionary(struct placing *self, const struct stored_recording *recording,
                            struct transaction *transaction, struct error *error)
{
    const struct cage *cage = file_cages_for(self->cages, recording->metadata, error);
    struct call_path path = cage ? *cage_call_path(cage) : (struct call_path){0};
    if (!cage ||
        !animal_dictionaries_choose(&self->dictionaries, cage, recording->metadata, &path, error))
        return false;
    const char *id = call_path_dictionary_id(&path);
    transaction_patch_settings(transaction, recording->id, self->settings);
    if (vocabulary_find(&self->replaced_audio, recording->audio) >= 0)
        transaction_forget_corrections(transaction, recording->id);
    /* A dictionary that is learned anew may have the id of the one that was left behind. */
    struct dictionary *newest = id[0] ? live_dictionary_newest(call_path_dictionary(&path)) : NULL;
    if (!newest || self->analysis->replaced || strcmp(id, recording->dictionary) != 0) {
        transaction_set_dictionary(transaction, recording->id, id);
        vocabulary_index(&self->analysis->parts.grown, id);
    }
    dictionary_release(newest);
    return true;
}

static bool visit_recordings(struct placing *self, struct store *store, recording_fn *visit,
                             struct error *error)
{
    struct database *database = store_read(store, error);
    bool is_well = database;
    self->n_visited = 0;
    for (uint64_t after = 0, count = PAGE_RECORDINGS; is_well && count == PAGE_RECORDINGS;) {
        struct stored_recordings page = stored_recordings(database, NULL, after, PAGE_RECORDINGS);
        is_well = !database_check(database, error) &&
                  (self->n_visited + page.n <= self->analysis->parts.n_recordings ||
                   error_set(error, "files were added to a result while it was being merged"));
        for (count = 0; is_well && count < page.n; count++, self->n_visited++) {
            struct transaction *transaction = transaction_create();
            is_well = visit(self, &page.items[count], transaction, error);
            store_save(store, transaction);
            is_well = is_well && store_flush(store, error);
            after = page.items[count].id;
        }
        stored_recordings_free(&page);
    }
    database_close(database);
    return is_well;
}

static void take_clips(const struct analysis *analysis, struct analysis_summary *summary)
{
    const struct audio_config *config = &analysis->plan->config->audio;
    for (size_t i = 0; config->clips && i < analysis->parts.n; i++) {
        const struct merged_part *part = &analysis->parts.items[i].merged;
        struct error error;
        size_t n_lost = clips_share(part->folder, analysis->results.working_folder,
                                    part->calls_before, config->reserve_mb, &error);
        if (n_lost && !summary->clips.n_unwritten)
            log_warning("audio is not being kept: %s", error.message);
        summary->clips.n_unwritten += n_lost;
    }
}

bool analysis_place_parts(struct analysis *analysis, struct file_cages *cages,
                          struct analysis_summary *summary, struct error *error)
{
    struct engine *engine = cage_call_path(file_cages_default(cages))->engine;
    struct placing self = {analysis, cages,
                           .settings = provenance_json_of_learning(engine->config)};
    for (size_t i = 0; analysis->replaced && i < analysis->earlier.n; i++)
        vocabulary_index(&self.replaced_audio, analysis->earlier.items[i].audio);
    /* A dictionary that several parts have imported now has the edits of all of them. */
    struct live_dictionary *live;
    for (size_t i = 0; (live = dictionary_registry_at(engine->registry, i)); i++)
        if (live_dictionary_identity(live)->imported)
            live_dictionary_save_edits(live);
    struct transaction *transaction = transaction_create();
    transaction_note_calls_added(transaction);
    store_save(engine->store, transaction);
    bool is_well = visit_recordings(&self, engine->store, give_keys, error) &&
                   visit_recordings(&self, engine->store, give_dictionary, error) &&
                   analysis_warn_of_copies(engine->store, 0, error);
    animal_dictionaries_free(&self.dictionaries);
    vocabulary_free(&self.replaced_audio);
    free(self.settings);
    if (is_well)
        take_clips(analysis, summary);
    summary->n_read = analysis->parts.files.n;
    summary->audio_s = analysis->parts.audio_s;
    return is_well;
}
