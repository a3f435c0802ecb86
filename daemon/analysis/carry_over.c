#include "daemon/analysis/carry_over.h"

#include "daemon/dictionary/edits.h"
#include "daemon/engine/current_store.h"
#include "daemon/proofreading/applying.h"
#include "daemon/store/earlier_store.h"
#include "daemon/store/edits.h"
#include "daemon/store/progress.h"
#include "daemon/system/log.h"

bool carry_over_begin(struct database *earlier, struct transaction *transaction, const char *folder,
                      const char *store_id, struct error *error)
{
    struct store *store = store_open(folder,
                                     (struct store_options){.id = store_id,
                                                            .clock = system_clock,
                                                            .threading = CALLERS_THREAD,
                                                            .min_commit_transactions = 1},
                                     error);
    if (!store) {
        transaction_destroy(transaction);
        return false;
    }
    transaction_note_files_done(transaction, 0, 0);
    if (earlier)
        transaction_copy_log(transaction, earlier);
    store_save(store, transaction);
    return store_close(store, error) && !(earlier && database_check(earlier, error));
}

static void edit_types(struct engine *engine, struct database *database)
{
    earlier_types_match(database);
    struct live_dictionary *live;
    for (size_t i = 0; (live = dictionary_registry_at(engine->registry, i)); i++) {
        struct history history = {0};
        earlier_type_edits(database, live_dictionary_identity(live)->id, &history);
        live_dictionary_take_edits(live, CARRY_OVER_ACTION, history.edits, history.n_edits);
        history_free(&history);
    }
}

struct carried_effects {
    struct transaction *transaction;
    struct user_change change;
    size_t n;
};

static void add_effect(void *user, uint64_t recording, struct effect effect)
{
    struct carried_effects *carried = user;
    if (!carried->n++)
        transaction_add_change(carried->transaction, &carried->change, NULL,
                               clock_wall_s(system_clock));
    effect.change = carried->change.id;
    transaction_add_effect(carried->transaction, recording, &effect);
}

static bool correct_calls(struct engine *engine, struct database *database, struct error *error)
{
    struct carried_effects carried = {.transaction = transaction_create(),
                                      .change = {.id = store_new_change(engine->store),
                                                 .action = CARRY_OVER_ACTION,
                                                 .is_fixed = true}};
    earlier_types_match(database);
    earlier_call_effects(database, add_effect, &carried);
    store_save(engine->store, carried.transaction);
    return !database_check(database, error) &&
           (!carried.n || log_apply_to_recordings(engine, 0, error));
}

static bool load_parts(struct database *database, const struct parts *parts,
                       const struct config *config, struct error *error)
{
    for (const struct part *part = parts->items; part < parts->items + parts->n; part++) {
        if (!part->has_users_work)
            continue;
        struct database *own = store_open_current(part->merged.folder, config, error);
        if (own)
            earlier_calls_load(database, own, &part->merged);
        if (!own || !database_finish(own, error))
            return false;
    }
    return true;
}

bool carry_over_finish(struct database *earlier, const struct parts *parts, struct engine *engine,
                       struct error *error)
{
    bool has_work = earlier;
    for (size_t i = 0; i < parts->n; i++)
        has_work |= parts->items[i].has_users_work;
    struct database *database = has_work ? store_read(engine->store, error) : NULL;
    if (!database)
        return !has_work;
    earlier_calls_begin(database);
    if (earlier)
        earlier_calls_load(database, earlier, NULL);
    bool is_well = load_parts(database, parts, engine->config, error);
    if (is_well)
        edit_types(engine, database);
    is_well = is_well && !database_check(database, error) && store_flush(engine->store, error) &&
              correct_calls(engine, database, error);
    if (is_well) {
        log_info("kept your changes");
        earlier_losses(database, log_warning);
        struct transaction *transaction = transaction_create();
        if (earlier)
            transaction_copy_marks(transaction, earlier);
        transaction_drop_unused_dictionaries(transaction);
        store_save(engine->store, transaction);
    }
    return database_finish(database, is_well ? error : &(struct error){""}) && is_well &&
           !(earlier && database_check(earlier, error));
}
