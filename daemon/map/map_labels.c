#include "daemon/map/map_labels.h"

#include "daemon/store/patches.h"

#include <stdlib.h>
#include <string.h>

/* NULL if the call has not been looked at. */
static const struct map_name *find_name(const struct map_labels *labels, uint64_t call)
{
    for (size_t i = 0; i < labels->n_names; i++)
        if (labels->names[i].call == call)
            return &labels->names[i];
    return NULL;
}

struct map_legend map_labels_legend(const struct map_labels *labels, const struct map_view *view)
{
    struct map_legend legend = {.dictionary = labels->dictionary[0] ? labels->dictionary : NULL};
    size_t capacity = 0;
    for (struct trajectory slices = {0}; slices.end < view->n;) {
        slices = trajectory_from(view->points, slices.end, view->n);
        RESERVE(legend.calls, capacity, legend.n_calls + 1);
        const struct map_name *known = find_name(labels, view->points[slices.first].call);
        legend.calls[legend.n_calls++] = (struct map_call){
            .slices = slices, .name = known && known->name[0] ? known->name : NULL};
    }
    int *present = NEW_ARRAY(int, legend.n_calls);
    for (size_t i = 0; legend.dictionary && i < legend.n_calls; i++)
        present[i] = view->points[legend.calls[i].slices.first].label;
    if (labels->live)
        legend.version = live_dictionary_present_labels(labels->live, present, legend.n_calls);
    for (size_t i = 0; i < legend.n_calls; i++)
        legend.calls[i].label = present[i];
    free(present);
    return legend;
}

/* From the call's stored patch, so that it gets the label that the stored call will. Its slices
 * serve if it is not saved. `database` may be NULL. */
static int label_anew(struct live_dictionary *live, struct database *database,
                      const struct map_view *view, const struct map_call *call)
{
    const struct map_point *first = &view->points[call->slices.first];
    struct patch patch;
    char *dictionary = database ? stored_call_patch(database, first->call, &patch) : NULL;
    bool is_foreign = dictionary && strcmp(dictionary, live_dictionary_identity(live)->id) != 0;
    if (!dictionary)
        patch =
            slices_to_patch(&first->slice, call->slices.end - call->slices.first, sizeof *first);
    free(dictionary);
    if (call->label != NO_LABEL && !is_foreign)
        return first->label;
    return live_dictionary_label(live, &patch, 0).match.label;
}

/* May return NULL. */
static struct database *open_store(const struct map_labels *labels)
{
    struct error error;
    return labels->waits_for_store ? store_read(labels->store, &error)
                                   : store_connect(labels->store, &error);
}

/* From the stored patches, so that each call has the name that the store will. Returns whether any
 * call has got one. */
static bool find_names(struct map_labels *labels, const struct map_view *view)
{
    struct map_name *names = NULL;
    size_t n = 0, capacity = 0;
    bool has_examples = live_dictionary_has_examples(labels->live);
    struct database *database = has_examples ? open_store(labels) : NULL;
    bool has_news = labels->awaits_calls = false;
    for (struct trajectory slices = {0}; database && slices.end < view->n;) {
        slices = trajectory_from(view->points, slices.end, view->n);
        struct map_name name = {.call = view->points[slices.first].call};
        const struct map_name *known = find_name(labels, name.call);
        struct patch patch;
        char *dictionary = known ? NULL : stored_call_patch(database, name.call, &patch);
        if (dictionary)
            memcpy(
                name.name,
                live_dictionary_label(labels->live, &patch, stored_call_time_s(database, name.call))
                    .spread_name,
                sizeof name.name);
        has_news |= name.name[0] != '\0';
        labels->awaits_calls = !known && !dictionary;
        RESERVE(names, capacity, n + 1);
        names[n] = known ? *known : name;
        n += !labels->awaits_calls;
        free(dictionary);
    }
    database_close(database);
    free(labels->names);
    labels->names = names;
    labels->n_names = n;
    return has_news;
}

void map_labels_free(struct map_labels *labels)
{
    free(labels->names);
}

static void relabel(const struct map_labels *labels, struct map *map, bool doubts_all)
{
    struct map_view view = map_view(map);
    struct map_legend legend = map_labels_legend(labels, &view);
    struct database *database = NULL;
    bool has_asked = false;
    for (size_t i = 0; i < legend.n_calls; i++) {
        const struct map_call *call = &legend.calls[i];
        if (!legend.version) {
            map_set_label(map, call->slices, NO_LABEL);
        } else if (call->label == NO_LABEL || doubts_all) {
            if (!has_asked)
                database = open_store(labels);
            has_asked = true;
            map_set_label(map, call->slices, label_anew(labels->live, database, &view, call));
        }
    }
    database_close(database);
    free(legend.calls);
}

bool map_labels_follow(struct map_labels *labels, struct map *map, struct live_dictionary *live,
                       bool has_new_calls)
{
    if (!live)
        return false;
    /* The revision is read first, so a change during the work is seen the next time. */
    uint64_t revision = live_dictionary_revision(live);
    bool is_other = live != labels->live;
    bool has_changed = is_other || revision != labels->revision;
    labels->live = live;
    labels->revision = revision;
    memcpy(labels->dictionary, live_dictionary_identity(live)->id, sizeof labels->dictionary);
    if (has_changed || has_new_calls)
        relabel(labels, map, is_other);
    struct map_view view = map_view(map);
    if (has_changed)
        labels->n_names = 0;
    if (has_changed || has_new_calls || labels->awaits_calls)
        has_changed |= find_names(labels, &view);
    return has_changed && view.n;
}
