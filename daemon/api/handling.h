/* What the handlers of this folder share. */
#pragma once
#include "daemon/api/handlers.h"
#include "daemon/store/stretches.h"

struct handling {
    struct engine *engine;
    const struct request *request;
    struct progress *progress;
    cJSON *reply;           /* an "ok", to add to */
    struct refusal refusal; /* its code is "store_error" unless the handler says otherwise */
    size_t n_set_aside;     /* by the store, before this request */

    /* Those that the table in handlers.c says the request needs; otherwise empty. */
    struct database *database;
    struct live_dictionary *live;
    struct stored_recording recording;
};

/* Opens it at the first call, and returns NULL if that fails. It is checked and closed after the
 * handler, so a handler need check only before it acts on what it has read. */
struct database *handling_database(struct handling *handling);
bool handling_check_database(struct handling *handling);
/* The same for a change that builds on earlier ones, which fails unless those are saved. */
struct database *handling_current_database(struct handling *handling);

/* The one that the request names, or NULL. */
struct live_dictionary *handling_dictionary(struct handling *handling);

/* Whether the store is a result of analyze. The database must be open. */
bool handling_serves_result(struct handling *handling);

bool handling_wait_until_saved(struct handling *handling);
/* Takes over the transaction, and waits likewise. */
bool handling_save(struct handling *handling, struct transaction *transaction);

typedef bool handler_fn(struct handling *handling);

/* call_handlers.c */
handler_fn handle_calls, handle_get_call, handle_clip, handle_cages, handle_activity,
    handle_snapshot;
/* rack_handler.c */
handler_fn handle_rack;
/* dictionary_handlers.c */
handler_fn handle_types, handle_export, handle_gallery, handle_landscape, handle_edit,
    handle_relabel_all;
/* proofreading_handlers.c */
handler_fn handle_recordings, handle_stretch, handle_excerpt, handle_next_doubtful,
    handle_next_decision, handle_locate, handle_correct, handle_grid, handle_queue, handle_sample,
    handle_set_keys;
bool handling_correct(struct handling *handling, const struct wanted_correction *wanted);
/* command_handlers.c */
handler_fn handle_model, handle_train, handle_analyze, handle_download;
/* undo_handlers.c */
handler_fn handle_undo_or_redo;
/* trial_handlers.c */
handler_fn handle_trials, handle_start_trial, handle_stop_trial, handle_edit_trial,
    handle_remove_trial, handle_pause_or_resume, handle_mark, handle_clock_rows, handle_remove_mark;
