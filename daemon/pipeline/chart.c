#include "daemon/pipeline/chart.h"

#include <stdio.h>
#include <stdlib.h>

static enum shaping shaping_of(enum preset preset)
{
    return preset_voices[preset].kind == VOICE_SONG ? SHAPING_SONG : SHAPING_WHISTLE;
}

struct chart chart_create(const char *cage, enum preset preset, const struct map_config *config,
                          struct store *store, struct lexicon *lexicon)
{
    struct map_settings settings = {.window_slices = (size_t)config->window_slices,
                                    .perplexity = config->perplexity,
                                    .dimensions = config->dimensions,
                                    .thin_ridges = preset_voices[preset].kind == VOICE_WHISTLE};
    struct chart chart = {
        .preset = preset, .store = store, .lexicon = lexicon, .map = map_create(&settings)};
    snprintf(chart.cage, sizeof chart.cage, "%s", cage);
    chart.spread = spread_create(chart.map, shaping_of(preset), NULL, 0);
    return chart;
}

void chart_free(struct chart *chart)
{
    spread_destroy(chart->spread);
    map_destroy(chart->map);
}

static void save_name(void *user, uint64_t call, const char *name)
{
    record_add(user, "UPDATE calls SET spread_name = ? WHERE call = ?",
               VALUES(TEXT(name), WHOLE(call)));
}

static bool renew_examples(struct chart *chart)
{
    size_t count;
    struct named_call *named =
        chart->lexicon ? lexicon_named_calls(chart->lexicon, &chart->named_generation, &count)
                       : NULL;
    if (!named)
        return false;
    spread_destroy(chart->spread);
    chart->spread = spread_create(chart->map, shaping_of(chart->preset), named, count);
    free(named);
    return true;
}

bool chart_step(struct chart *chart, const struct map_point *points, size_t n, double oldest_s)
{
    bool has_moved = map_step(chart->map, points, n, oldest_s);
    if (!renew_examples(chart) && !has_moved)
        return false;
    struct record *record = record_create(NULL);
    spread_update(chart->spread, save_name, record);
    if (record->first)
        store_offer(chart->store, record);
    else
        record_destroy(record);
    return true;
}

static const char *name_of(const void *user, uint64_t call)
{
    return spread_name(user, call);
}

struct message *chart_event(const struct chart *chart)
{
    struct map_view view = map_view(chart->map);
    return event_map(chart->cage, &view, name_of, chart->spread);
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
