#include "daemon/map/cage_map.h"

#include "proto/events.h"

#include <stdlib.h>

struct cage_map cage_map_create(struct cage_id cage, enum preset preset,
                                const struct map_config *config, struct store *store)
{
    struct map_settings settings = {.window_slices = (size_t)config->window_slices,
                                    .perplexity = config->perplexity,
                                    .dimensions = config->dimensions,
                                    .has_plain_features = config->plain_features,
                                    .thin_ridges = preset_detectors[preset].kind == CALL_WHISTLE};
    return (struct cage_map){.cage = cage,
                             .preset = preset,
                             .store = store,
                             .map = map_create(&settings),
                             .labels = {.store = store}};
}

void cage_map_free(struct cage_map *cage_map)
{
    map_labels_free(&cage_map->labels);
    map_destroy(cage_map->map);
}

struct message *cage_map_event(const struct cage_map *cage_map, enum topic topic)
{
    struct map_view view = map_view(cage_map->map);
    struct map_legend legend = map_labels_legend(&cage_map->labels, &view);
    struct message *event =
        (topic == TOPIC_MAP ? event_map : event_map_summary)(&cage_map->cage, &view, &legend);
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
