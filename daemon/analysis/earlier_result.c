/* What a run of analyze takes over from the result that it adds to or replaces. */
#include "daemon/analysis/analysis_state.h"

#include "core/vocabulary.h"
#include "daemon/audio/clips.h"
#include "daemon/store/counters.h"
#include "daemon/store/edits.h"
#include "daemon/store/progress.h"
#include "daemon/system/log.h"
#include "proto/provenance.h"

#include <stdlib.h>

static bool compare_settings(const struct analysis *analysis, const char *earlier,
                             struct error *error)
{
    const struct analysis_plan *plan = analysis->plan;
    char *settings = analysis_settings(analysis);
    bool is_alike = provenance_check_alike(earlier, settings, error);
    free(settings);
    if (!is_alike && !analysis->results.is_added_to)
        log_info("the new result will differ from the earlier one: %s", error->message);
    return is_alike || !analysis->results.is_added_to ||
           error_prefix(error, "%s can only be added to in the same way", plan->folder);
}

struct waiting {
    struct vocabulary named; /* their real paths */
    char *left_out;
};

static void note_waiting_file(void *user, const char *path)
{
    struct waiting *waiting = user;
    char *real = realpath(path, NULL);
    if (real && !waiting->left_out && vocabulary_find(&waiting->named, real) < 0)
        waiting->left_out = memory_text(path);
    free(real);
}

/* Or the result would pass for whole without them. */
static bool check_waiting_files(const struct analysis *analysis, struct database *database,
                                struct error *error)
{
    if (!analysis->results.is_added_to || !stored_is_unfinished(database))
        return true;
    struct waiting waiting = {0};
    for (size_t i = 0; i < analysis->files.n; i++) {
        char *real = realpath(analysis->files.items[i], NULL);
        vocabulary_index(&waiting.named, real ? real : "");
        free(real);
    }
    stored_waiting_files(database, note_waiting_file, &waiting);
    bool has_all =
        !waiting.left_out ||
        error_set(error,
                  "an interrupted run has still to read %.500s; name the files of that run too",
                  waiting.left_out);
    free(waiting.left_out);
    vocabulary_free(&waiting.named);
    return has_all;
}

static bool read_earlier(struct analysis *analysis, struct error *error)
{
    if (store_is_blank(analysis->plan->folder))
        return true;
    struct database *database = database_open_to_read(analysis->plan->folder, error);
    if (!database)
        return false;
    analysis->earlier = stored_whole_recordings(database);
    analysis->earlier_id = stored_store_id(database);
    analysis->earlier_names = stored_type_names(database);
    bool is_carried_over = analysis->plan->is_merge
                               ? stored_has_own_work(database)
                               : !analysis->results.is_added_to && stored_has_users_work(database);
    bool is_well =
        check_waiting_files(analysis, database, error) && !database_check(database, error);
    if (is_carried_over)
        analysis->replaced = database;
    else
        database_close(database);
    return is_well;
}

bool analysis_open_results(struct analysis *analysis, struct error *error)
{
    const struct analysis_plan *plan = analysis->plan;
    if (!results_open(&analysis->results, plan->folder, plan->earlier, error) ||
        !read_earlier(analysis, error))
        return false;
    const struct stored_recordings *earlier = &analysis->earlier;
    return !earlier->n ||
           compare_settings(analysis, earlier->items[earlier->n - 1].settings, error);
}

bool analysis_take_up(const struct analysis *analysis, struct store *store, struct error *error)
{
    struct database *database = store_read(store, error);
    if (!database)
        return false;
    clips_remove_after(analysis->results.folder, database, stored_last_whole_call(database));
    if (!database_finish(database, error) || !calls_file_withdraw(analysis->results.folder, error))
        return false;
    struct transaction *transaction = transaction_create();
    transaction_take_up(transaction);
    store_save(store, transaction);
    return store_flush(store, error);
}
