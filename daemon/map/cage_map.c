#include "daemon/map/cage_map.h"

#include "daemon/dictionary/examples.h"
#include "daemon/store/calls.h"
#include "proto/events.h"

#include <stdlib.h>

/* Names go by all that a call looks like, with its colouring and its swell. */
static enum shaping shaping_of(enum preset preset)
{
    return preset_detectors[preset].kind == CALL_SONG ? SHAPING_SONG_1 : SHAPING_WHISTLE_1;
}

struct cage_map cage_map_create(struct cage_id cage, enum preset preset,
                                const struct map_config *config, struct store *store,
                                struct live_dictionary *live)
{
    struct map_settings settings = {.window_slices = (size_t)config->window_slices,
                                    .perplexity = config->perplexity,
                                    .dimensions = config->dimensions,
                                    .has_no_layout = !cage.name[0],
                                    /* Stored calls must keep the names that have spread to them. */
                                    .has_plain_features = config->plain_features || !cage.name[0],
                                    .thin_ridges = preset_detectors[preset].kind == CALL_WHISTLE};
    struct cage_map cage_map = {.cage = cage,
                                .preset = preset,
                                .store = store,
                                .live = live,
                                .map = map_create(&settings),
                                .labels = {.store = store}};

    cage_map.propagation = label_propagation_create(cage_map.map, shaping_of(preset), NULL, 0);
    return cage_map;
}

void cage_map_free(struct cage_map *cage_map)
{
    label_propagation_destroy(cage_map->propagation);
    map_destroy(cage_map->map);
}

static void save_name(void *user, uint64_t call, const char *name)
{
    transaction_add_spread_name(user, call, name);
}

static bool renew_examples(struct cage_map *cage_map)
{
    size_t count;
    struct named_call *named =
        cage_map->live
            ? live_dictionary_examples(cage_map->live, &cage_map->named_generation, &count)
            : NULL;
    if (!named)
        return false;
    for (size_t i = 0; i < count; i++)
        named[i].label = live_dictionary_label(cage_map->live, &named[i].patch).match.label;
    label_propagation_destroy(cage_map->propagation);
    cage_map->propagation =
        label_propagation_create(cage_map->map, shaping_of(cage_map->preset), named, count);
    free(named);
    return true;
}

bool cage_map_step(struct cage_map *cage_map, const struct map_point *points, size_t n,
                   double oldest_s)
{
    bool has_moved = map_step(cage_map->map, points, n, oldest_s);
    if (!renew_examples(cage_map) && !has_moved)
        return false;
    struct transaction *transaction = transaction_create();
    label_propagation_update(cage_map->propagation, save_name, transaction);
    if (transaction->first)
        store_offer(cage_map->store, transaction);
    else
        transaction_destroy(transaction);
    map_drop_links(cage_map->map);
    return true;
}

struct message *cage_map_event(const struct cage_map *cage_map)
{
    struct map_view view = map_view(cage_map->map);
    struct map_legend legend = map_labels_legend(&cage_map->labels, &view);
    for (size_t i = 0; i < legend.n_calls; i++)
        legend.calls[i].name = label_propagation_name(
            cage_map->propagation, view.points[legend.calls[i].slices.first].call);
    struct message *event = event_map(&cage_map->cage, &view, &legend);
    free(legend.calls);
    return event;
}

struct message *cage_map_summary_event(const struct cage_map *cage_map)
{
    struct map_view view = map_view(cage_map->map);
    struct map_legend legend = map_labels_legend(&cage_map->labels, &view);
    struct message *event = event_map_summary(&cage_map->cage, &view, &legend);
    free(legend.calls);
    return event;
}

void points_of_call(struct map_point *points, const struct slice *slices, size_t n_slices,
                    uint64_t call, int label, double time_s)
{
    for (size_t i = 0; i < n_slices; i++)
        points[i] = (struct map_point){.slice = slices[i],
                                       .position = (uint32_t)i,
                                       .label = label,
                                       .call = call,
                                       .time_s = time_s};
}
