#include "daemon/dictionary/examples.h"

#include "daemon/dictionary/live_state.h"
#include "daemon/store/patches.h"
#include "daemon/system/log.h"

#include <stdio.h>
#include <stdlib.h>

static bool are_alike(const struct examples *a, const struct examples *b)
{
    bool is_so = a->n == b->n;
    for (size_t i = 0; is_so && i < a->n; i++)
        is_so =
            a->items[i].call == b->items[i].call && strcmp(a->items[i].name, b->items[i].name) == 0;
    return is_so;
}

/* A damaged patch is left empty, which is of no grid, and so is not used. */
static void read_patch(struct database *database, struct named_call *example)
{
    free(stored_call_patch(database, example->call, &example->patch));
    example->time_s = stored_call_time_s(database, example->call);
    struct error error;
    if (database_check(database, &error)) {
        log_warning("the example of \"%s\" is passed over: %s", example->name, error.message);
        example->patch = (struct patch){0};
    }
}

void live_dictionary_load_examples(struct live_dictionary *live, struct database *database)
{
    struct examples stored = stored_examples(database, live->identity.id);
    pthread_mutex_lock(&live->lock);
    bool is_news = !database_has_failed(database) && !are_alike(&stored, &live->examples);
    pthread_mutex_unlock(&live->lock);
    for (size_t i = 0; is_news && i < stored.n; i++)
        read_patch(database, &stored.items[i]);
    if (!is_news) {
        free(stored.items);
        return;
    }
    pthread_mutex_lock(&live->lock);
    free(live->examples.items);
    live->examples = stored;
    live_dictionary_publish(live, snapshot_create(live, live->snapshot->newest));
    pthread_mutex_unlock(&live->lock);
}
