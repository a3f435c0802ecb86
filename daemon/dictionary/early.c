#include "daemon/dictionary/early.h"

#include "daemon/dictionary/live_state.h"
#include "daemon/store/training_sets.h"

#include <stdlib.h>

enum {
    /* Early types of a dictionary that does not change are learned again whenever its calls have
     * doubled, within these limits. */
    MIN_CALLS = 50,
    MAX_CALLS = 4000,
};

/* The writer waits for the readers, as it does for a snapshot. */
static const struct early_types *begin_reading(struct live_dictionary *live)
{
    live->early.n_reading++;
    return live->early.types;
}

static void end_reading(struct live_dictionary *live)
{
    live->early.n_reading--;
}

static void publish(struct live_dictionary *live, struct early_types *early)
{
    struct early_types *older = atomic_exchange(&live->early.types, early);
    live->early.revision++;
    while (live->early.n_reading)
        thread_sleep(1e-4);
    free(older);
}

uint64_t early_revision(const struct live_dictionary *live)
{
    return live->revision + live->early.revision;
}

static bool are_one_type(const struct type_curation *a, const struct type_curation *b)
{
    return a->label == b->label || (a->name[0] && strcmp(a->name, b->name) == 0);
}

static struct likely_type most_likely(const struct early_types *early, const float *probabilities,
                                      const struct curation *curation)
{
    struct type_curation types[MAX_TYPES];
    for (size_t i = 0; i < early->n; i++)
        types[i] = curation_of_type(curation, early->types[i].label);
    size_t best = 0;
    float best_sum = -1;
    for (size_t i = 0; i < early->n; i++) {
        float sum = 0;
        for (size_t other = 0; other < early->n; other++)
            sum += are_one_type(&types[i], &types[other]) ? probabilities[other] : 0;
        if (sum > best_sum || (sum == best_sum && probabilities[i] > probabilities[best])) {
            best = i;
            best_sum = sum;
        }
    }
    struct likely_type likely = {types[best].label, early->types[best].label,
                                 .confidence = smaller(best_sum, 1)};
    memcpy(likely.name, types[best].name, sizeof likely.name);
    return likely;
}

struct likely_type early_likely_type(struct live_dictionary *live, const struct squeak_start *start)
{
    struct likely_type likely = {.confidence = NAN};
    const struct early_types *early = begin_reading(live);
    if (early) {
        float probabilities[MAX_TYPES];
        early_types_judge(early, start, probabilities);
        struct dictionary_snapshot *snapshot = snapshot_take(live);
        likely = most_likely(early, probabilities, &snapshot->curation);
        snapshot_release(snapshot);
    }
    end_reading(live);
    return likely;
}

static bool is_wanted(const struct curation *curation, int label, int wanted_label,
                      const char *name)
{
    struct type_curation type = curation_of_type(curation, label);
    return wanted_label ? type.label == wanted_label : strcmp(type.name, name) == 0;
}

static bool has_entry(const struct dictionary_snapshot *snapshot, int label, const char *name)
{
    for (size_t i = 0; i < snapshot->newest->n_entries; i++)
        if (is_wanted(&snapshot->curation, snapshot->newest->entries[i].label, label, name))
            return true;
    return false;
}

static struct wanted_type find_entry(const struct dictionary_snapshot *snapshot, const char *text)
{
    if (has_entry(snapshot, NO_LABEL, text))
        return (struct wanted_type){WANTED_IS_UNLEARNED};
    const struct curation *curation = &snapshot->curation;
    for (size_t i = 0; i < curation->n_types; i++)
        if (strcmp(curation_of_type(curation, curation->types[i].label).name, text) == 0)
            return (struct wanted_type){WANTED_HAS_ENDED};
    char *end;
    long number = strtol(text, &end, 10);
    if (*end || number < 1 || number >= snapshot->newest->next_label)
        return (struct wanted_type){WANTED_IS_UNKNOWN};
    int label = curation_of_type(curation, (int)number).label;
    return (struct wanted_type){
        has_entry(snapshot, label, text) ? WANTED_IS_UNLEARNED : WANTED_HAS_ENDED, label};
}

struct wanted_type early_find_type(struct live_dictionary *live, const char *text)
{
    struct dictionary_snapshot *snapshot = snapshot_take(live);
    struct wanted_type wanted =
        snapshot->newest ? find_entry(snapshot, text) : (struct wanted_type){WANTED_IS_UNLEARNED};
    const struct early_types *early = begin_reading(live);
    for (size_t i = 0; early && i < early->n && wanted.state == WANTED_IS_UNLEARNED; i++)
        if (is_wanted(&snapshot->curation, early->types[i].label, wanted.label, text))
            wanted.state = WANTED_IS_LEARNED;
    end_reading(live);
    snapshot_release(snapshot);
    return wanted;
}

static bool is_outdated(struct live_dictionary *live)
{
    const struct early_state *early = &live->early;
    struct dictionary *newest = live_dictionary_newest(live);
    bool is_behind =
        newest && newest->grid_version == GRID_VERSION && !early->is_imported &&
        (newest->version != early->version ||
         (early->n_calls < MAX_CALLS && early->n_new_calls >= size_max(early->n_calls, MIN_CALLS)));
    dictionary_release(newest);
    return is_behind;
}

bool early_ask(struct live_dictionary *live, size_t n_new_calls)
{
    live->early.n_new_calls += n_new_calls;
    live->early.is_asked_for = true;
    return is_outdated(live);
}

bool early_is_due(struct live_dictionary *live)
{
    return live->early.is_asked_for && is_outdated(live);
}

/* The calls are labelled afresh, since the stored labels may be of an earlier version. */
static struct early_types *learn(const struct dictionary *newest, struct database *database,
                                 size_t *n_calls)
{
    struct training_pool pool = {newest->id, GRID_VERSION};
    struct training_set calls = {0};
    stored_learned_calls(database, pool, &calls);
    stored_later_calls(database, pool, MAX_CALLS, &calls);
    for (size_t i = 0; i < calls.n; i++)
        calls.calls[i]->match = dictionary_label(newest, &calls.calls[i]->patch);
    struct early_types *early = early_types_learn(&calls);
    *n_calls = calls.n;
    training_set_free(&calls);
    return early;
}

void early_learn(struct live_dictionary *live, struct database *database)
{
    struct early_state *state = &live->early;
    state->is_asked_for = false;
    state->n_new_calls = 0;
    struct dictionary *newest = live_dictionary_newest(live);
    size_t n_calls;
    struct early_types *early = learn(newest, database, &n_calls);
    pthread_mutex_lock(&live->lock);
    if (database_has_failed(database) || state->is_imported) {
        free(early);
    } else {
        state->version = newest->version;
        state->n_calls = n_calls;
        publish(live, early);
    }
    pthread_mutex_unlock(&live->lock);
    dictionary_release(newest);
}

static struct early_types *copy_of(const struct early_types *early)
{
    return early ? memory_copy(early, 1, early_types_bytes(early->n)) : NULL;
}

struct early_types *early_export(struct live_dictionary *live, struct database *database)
{
    if (is_outdated(live))
        early_learn(live, database);
    struct early_types *copy = copy_of(begin_reading(live));
    end_reading(live);
    return copy;
}

void early_import(struct live_dictionary *live, const struct early_types *early)
{
    pthread_mutex_lock(&live->lock);
    live->early.is_imported = early;
    if (early)
        publish(live, copy_of(early));
    pthread_mutex_unlock(&live->lock);
}
