#include "daemon/store/patch_scan.h"

#include <stdlib.h>

enum {
    PAGE_CALLS = 500,
};

bool patch_scan(struct store *store, struct patch_query query, patch_page_fn *visit, void *user,
                struct progress *progress, struct error *error)
{
    struct database *database = store_read(store, error);
    struct stored_patch *page = NEW_ARRAY(struct stored_patch, PAGE_CALLS);
    bool is_well = database;
    for (size_t count = PAGE_CALLS; is_well && count == PAGE_CALLS;) {
        count = stored_patches(database, &query, page, PAGE_CALLS);
        is_well = !database_check(database, error) &&
                  (!progress->is_cancelled || error_set(error, "it was cancelled"));
        if (is_well && count) {
            visit(user, page, count);
            query.after_call = page[count - 1].call;
            progress_advance(progress, count);
            is_well = store_flush(store, error);
        }
    }
    free(page);
    database_close(database);
    return is_well;
}
