#include "daemon/dictionary/relabel.h"

#include "daemon/store/calls.h"
#include "daemon/store/patch_scan.h"
#include "daemon/store/relabelling.h"

struct relabelling {
    struct store *store;
    struct live_dictionary *live;
    bool renames;
};

static void relabel_page(void *user, const struct stored_patch *page, size_t count)
{
    const struct relabelling *relabelling = user;
    struct transaction *transaction = transaction_create();
    for (size_t i = 0; i < count; i++) {
        struct labelling labelling =
            live_dictionary_label(relabelling->live, &page[i].patch, page[i].time_s);
        if (labelling.learned_label != NO_LABEL)
            transaction_add_relabelling(transaction, page[i].call, &labelling,
                                        relabelling->renames);
    }
    store_save(relabelling->store, transaction);
}

bool relabel_calls(struct store *store, struct live_dictionary *live,
                   enum relabelling_extent extent, struct progress *progress, struct error *error)
{
    struct dictionary *newest = live_dictionary_newest(live);
    if (!newest)
        return true;
    struct patch_query query = {.dictionary = newest->id,
                                .unless_version = extent == RELABEL_OUTDATED ? newest->version : 0,
                                .grid_version = newest->grid_version};
    bool is_done = patch_scan(
        store, query, relabel_page,
        &(struct relabelling){store, live, extent != RELABEL_ALL_BUT_KEEP_NAMES}, progress, error);
    if (is_done) {
        struct transaction *transaction = transaction_create();
        transaction_note_labelled(transaction, newest);
        store_save(store, transaction);
    }
    dictionary_release(newest);
    return is_done;
}
