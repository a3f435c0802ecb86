/* A week of audio would take hours to analyse. So a minute of it is, and those calls are repeated
 * at simulated times. They take the usual way into the store, and the notices are found as usual.
 */
#include "daemon/app/demo_past.h"

#include "config/dates.h"
#include "core/numbers.h"
#include "core/sim/habits.h"
#include "core/stats/notices.h"
#include "daemon/capture/cage_input.h"
#include "daemon/capture/recording_writer.h"
#include "daemon/store/trials.h"

#include <stdlib.h>
#include <string.h>

enum {
    RATE_HZ = 250000,
    BLOCK_FRAMES = 4000,
    PAST_H = 7 * 24,
    CLIP_EVERY_CALLS = 8, /* A real store also keeps only a sample of its clips. */
    SAMPLE_CALLS = 500,   /* So few keep the first learning short. */
};
static const struct habits adult = {300, 0.85, 0.15, 0.3, 5, 0.5};
static const double call_every_s = 0.25;

/* Times are in hours before the demo starts, and 0 means never. */
static const struct story {
    const char *cage, *keys, *note;
    double note_h;
    const char *gap_reason;
    double gap_from_h, gap_to_h;
    double change_h, factor, pup_share;
} stories[] = {
    {"home-1", "{\"animal\":\"m11\",\"genotype\":\"wt\"}", "bedding changed", 52, "paused", 52, 51},
    {"home-2", "{\"animal\":\"m12\",\"genotype\":\"ko\"}", "cable replaced", 30, "unplugged", 41,
     30},
    {"home-3", "{\"animal\":\"m13\",\"genotype\":\"ko\"}", .change_h = 30, .factor = 0.01},
    {"home-4", "{\"animal\":\"m14\",\"genotype\":\"wt\"}", "female added", 22, .change_h = 22,
     .factor = 10},
    {"home-5", "{\"animal\":\"f15\",\"genotype\":\"wt\"}", "due this week", 100, .change_h = 20,
     .factor = 2, .pup_share = 0.5},
};

/* Calls that the detector has found in simulated audio. */
struct pool {
    struct pooled_call {
        struct squeak_finding finding;
        struct audio_chunk *clip; /* It is NULL if no clips are kept. */
    } * items;
    size_t n, capacity;
};

static bool pool_finding(void *user, const struct squeak_finding *finding, struct moment reached)
{
    (void)reached;
    struct pool *pool = user;
    if (finding->kind != SQUEAK_CALL)
        return false;
    RESERVE(pool->items, pool->capacity, pool->n + 1);
    pool->items[pool->n] = (struct pooled_call){*finding};
    pool->items[pool->n++].finding.call = call_copy(finding->call);
    return true;
}

static void pool_clip(void *user, struct audio_chunk *clip)
{
    struct pool *pool = user;
    for (size_t i = pool->n; i--;)
        if (pool->items[i].finding.id == clip->call) {
            pool->items[i].clip = clip;
            return;
        }
    free(clip);
}

/* The audio is heard `slowing` times slower than it was made, and so lower and longer. */
static struct pool make_pool(const struct engine *engine, const struct cage_config *cage,
                             double seconds, double slowing)
{
    struct pool pool = {0};
    struct simulation simulation = {.seed = 7, .vocal_share = 0.4, .variation = 1};
    struct simulator *simulator =
        simulator_create(&simulation, (uint32_t)(slowing * RATE_HZ), NULL, NULL);
    struct listener_config listener = listener_config_of_mono(&cage->detector, RATE_HZ);
    struct cage_input *input = cage_input_open(
        &listener, 0, 0, (struct clip_options){&engine->audio, {pool_clip, &pool}, ""},
        (struct finding_sink){pool_finding, &pool});
    float samples[BLOCK_FRAMES];
    for (uint64_t frame = 0; (double)frame < seconds * RATE_HZ; frame += BLOCK_FRAMES) {
        simulator_render(simulator, samples, BLOCK_FRAMES);
        cage_input_push(input, &(struct frames){samples, 1, BLOCK_FRAMES, frame}, 0);
    }
    cage_input_finish(input);
    cage_input_close(input);
    simulator_destroy(simulator);
    return pool;
}

static void pool_free(struct pool *pool)
{
    for (size_t i = 0; i < pool->n; i++) {
        call_destroy(pool->items[i].finding.call);
        free(pool->items[i].clip);
    }
    free(pool->items);
}

struct past {
    struct engine *engine;
    struct pool adults, pups;
    double from_s, now_s, dusk_s;
    struct random random;
    struct recording_writer writer; /* It is of the cage that is being written. */
};

static double hours_ago_s(const struct past *past, double hours)
{
    return past->now_s - hours * HOUR_S;
}

static uint64_t write_finding(struct past *past, struct squeak_finding finding, double time_s)
{
    uint64_t n_frames = finding.offset_frame - finding.onset_frame;
    finding.id = finding.call ? store_new_call(past->engine->store) : 0;
    finding.onset_frame = (uint64_t)((time_s - past->from_s) * RATE_HZ);
    finding.offset_frame = finding.onset_frame + n_frames;
    double end_s = (double)(finding.offset_frame + 1) / RATE_HZ;
    recording_writer_take(&past->writer, &finding, (struct moment){end_s, past->from_s + end_s});
    return finding.id;
}

static void write_clip(const struct past *past, const struct audio_chunk *clip, uint64_t call,
                       double time_s)
{
    size_t bytes = clip->n_frames * sizeof *clip->finished;
    struct audio_chunk *copy = memory_uninitialised(1, sizeof *copy + bytes);
    *copy = *clip;
    copy->finished = memcpy(copy + 1, clip->finished, bytes);
    copy->call = call;
    copy->time_s = time_s;
    copy->recording = past->writer.recording;
    memcpy(copy->cage, past->writer.path.cage.name, sizeof copy->cage);
    struct chunk_sink sink = audio_writer_sink(past->engine->audio_writer);
    sink.take(sink.user, copy);
}

static void write_calls(struct past *past, const struct story *story,
                        struct habit_simulator *animal, double to_s)
{
    double change_s = hours_ago_s(past, story->change_h);
    while (animal->time_s < to_s) {
        bool has_changed = animal->time_s >= change_s;
        struct bout bout;
        if (!habit_simulator_next(animal, has_changed ? to_s : fmin(to_s, change_s),
                                  has_changed ? story->factor : 1, &bout))
            continue;
        bool is_pup = has_changed && random_between(&past->random, 0, 1) < story->pup_share;
        const struct pool *pool = is_pup ? &past->pups : &past->adults;
        for (size_t i = 0; pool->n && i < bout.n_calls && animal->time_s + 1 < to_s; i++) {
            const struct pooled_call *call = &pool->items[random_index(&past->random, pool->n)];
            uint64_t id = write_finding(past, call->finding, animal->time_s);
            if (call->clip && (is_pup || i + 1 == bout.n_calls || id % CLIP_EVERY_CALLS == 0))
                write_clip(past, call->clip, id, animal->time_s);
            animal->time_s += call_every_s;
        }
    }
}

static void write_notes(const struct past *past, const struct story *story)
{
    struct transaction *transaction = transaction_create();
    transaction_add_trial(transaction,
                          &(struct trial){.cage = story->cage,
                                          .name = "home cage",
                                          .from_time_s = hours_ago_s(past, PAST_H - 20),
                                          .to_time_s = NAN,
                                          .metadata = story->keys});
    if (story->note)
        transaction_add_mark(transaction,
                             &(struct mark){.cage = story->cage,
                                            .text = story->note,
                                            .time_s = hours_ago_s(past, story->note_h)});
    store_save(past->engine->store, transaction);
}

static bool write_story(struct past *past, const struct story *story, struct error *error)
{
    struct engine *engine = past->engine;
    const struct cage_config *cage = config_cage(engine->config, story->cage);
    struct database *database = store_read(engine->store, error);
    struct call_path path;
    bool is_open = database && call_path_open(&path, engine, cage, NULL, database, error);
    if (!database || !database_finish(database, error) || !is_open)
        return false;
    struct listening_time listening = listening_time_start(engine->store, path.cage, NAN, NULL);
    past->writer = (struct recording_writer){path, &listening};
    recording_writer_begin(&past->writer, cage,
                           (struct recording){.source = "simulated past",
                                              .channels = cage->channels,
                                              .rate_hz = RATE_HZ,
                                              .start_time_s = past->from_s},
                           false);
    struct habit_simulator animal = {
        adult, {random_bits(&past->random)}, past->dusk_s, past->from_s};
    if (story->gap_reason) {
        write_calls(past, story, &animal, hours_ago_s(past, story->gap_from_h));
        write_finding(past, (struct squeak_finding){SQUEAK_INAUDIBLE, .reason = story->gap_reason},
                      animal.time_s);
        animal.time_s = hours_ago_s(past, story->gap_to_h);
        write_finding(past, (struct squeak_finding){SQUEAK_AUDIBLE}, animal.time_s);
    }
    write_calls(past, story, &animal, past->now_s);
    listening_time_end(&listening, (struct moment){past->now_s - past->from_s, past->now_s});
    write_notes(past, story);
    return true;
}

static double dusk_near_s(const struct config *config, double time_s)
{
    struct lights lights = {0};
    (void)lights_parse(config->lights, "", &lights, &(struct error){0});
    return midnight_near_s(time_s, 0) + 60 * lights.off_min;
}

static bool label_calls(struct engine *engine, struct live_dictionary *live, struct error *error)
{
    struct dictionary_config learning = engine->config->dictionary;
    learning.sample_calls = SAMPLE_CALLS;
    return !live || (learn_from_store(live, &learning, engine->store, error) &&
                     relabeller_catch_up(engine->relabeller, 0, &(struct progress){0}, error));
}

bool demo_write_past(const struct config *config, struct error *error)
{
    /* The user may have given these names to real cages, which the demo leaves out. */
    for (size_t i = 0; i < COUNT_OF(stories); i++)
        if (!config_cage(config, stories[i].cage))
            return true;
    struct engine *engine = engine_open(config,
                                        (struct engine_options){.folder = config->state_dir,
                                                                .mode = ENGINE_BATCH_QUIET,
                                                                .clock = system_clock},
                                        error);
    if (!engine)
        return false;
    double now_s = clock_wall_s(system_clock);
    const struct cage_config *first = config_cage(config, stories[0].cage);
    struct past past = {.engine = engine,
                        .adults = make_pool(engine, first, 50, 1),
                        .pups = make_pool(engine, first, 15, 1.5),
                        .from_s = now_s - PAST_H * HOUR_S,
                        .now_s = now_s,
                        .dusk_s = dusk_near_s(config, now_s)};
    bool is_well = true;
    for (size_t i = 0; is_well && i < COUNT_OF(stories); i++)
        is_well = write_story(&past, &stories[i], error);
    audio_writer_finish(engine->audio_writer);
    is_well = is_well && label_calls(engine, past.writer.path.own_dictionary, error) &&
              watcher_catch_up(engine->store, &(size_t){0}, error);
    pool_free(&past.adults);
    pool_free(&past.pups);
    return engine_close(engine, is_well ? error : &(struct error){0}) && is_well;
}
