#include "daemon/capture/cage.h"

#include "daemon/audio/start_time.h"

#include "core/detect/model_segmenter.h"
#include "daemon/capture/listening_time.h"
#include "daemon/dictionary/import.h"
#include "daemon/store/recordings.h"
#include "daemon/store/sync.h"
#include "daemon/system/log.h"
#include "proto/events.h"
#include "proto/provenance.h"

#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

/* Audio that waits: a cage is overloaded from the first of these until it is under the second. A
 * source is held back for up to 4 s while its rate is in doubt. */
static const double overloaded_backlog_s = 5;
static const double usual_backlog_s = 2;

struct cage {
    struct cage_config config;
    struct model_file *model; /* may be NULL */
    struct engine *engine;
    struct call_path path;
    struct listening_time listening;
    atomic_bool is_watched;
    const struct microphone *microphones[1 + MAX_CHANNELS]; /* by channel */

    /* Of the recording. */
    bool has_warned_of_pulses, is_behind;
    struct channel_group *channels; /* NULL between recordings */
    uint64_t recording;
    bool has_guessed_start;
    uint32_t rate_hz;
    const char *const *names;             /* of the calls to come; may be NULL */
    uint64_t open_calls[MAX_OPEN_ONSETS]; /* a ring */
    size_t n_opened, n_answered;
    struct moment unsaved_until;
    double last_offset_s; /* NaN after a gap */

    pthread_mutex_t lock;
    struct cage_status status;
};

/* Song is not compared, since it has no one contour. */
static void join_rack(struct cage *cage)
{
    struct engine *engine = cage->engine;
    const struct cage_config *config = &cage->config;
    if (!engine->config->compares_cages || config->detector.kind != CALL_WHISTLE)
        return;
    pthread_mutex_lock(&engine->opening_lock);
    for (int channel = 0; (channel = channel_set_next(config->channels, channel));)
        cage->microphones[channel] =
            rack_add(engine->rack, config->room, config->name, channel, &config->detector);
    pthread_mutex_unlock(&engine->opening_lock);
}

struct cage *cage_open(struct engine *engine, const struct cage_config *config,
                       const char *absence_reason, struct error *error)
{
    struct database *database = store_read(engine->store, error);
    if (!database)
        return NULL;
    struct cage *cage = NEW(struct cage);
    cage->config = *config;
    cage->engine = engine;
    cage->model = config->model[0] ? import_read_model(&cage->config, error) : NULL;
    cage->config.detector.model = cage->model ? &cage->model->model : NULL;
    const struct dictionary_file *types =
        cage->model && cage->model->types.dictionary ? &cage->model->types : NULL;
    bool has_path = (cage->model || !config->model[0]) &&
                    call_path_open(&cage->path, engine, config, types, database, error);
    cage->listening =
        listening_time_start(engine->store, cage->path.cage,
                             stored_cage_until_s(database, config->name), absence_reason);
    if (!database_finish(database, error) || !has_path) {
        call_path_withdraw(&cage->path);
        model_file_destroy(cage->model);
        free(cage);
        return NULL;
    }
    cage->status =
        (struct cage_status){.level_dbfs = NAN, .last_call_time_s = NAN, .latency_s = NAN};
    pthread_mutex_init(&cage->lock, NULL);
    join_rack(cage);
    return cage;
}

struct cage *cage_open_twin(const struct cage *cage)
{
    struct cage *twin = NEW(struct cage);
    twin->config = cage->config;
    twin->engine = cage->engine;
    twin->path = cage->path;
    twin->listening = listening_time_start(cage->engine->store, cage->path.cage, NAN, NULL);
    pthread_mutex_init(&twin->lock, NULL);
    return twin;
}

void cage_close(struct cage *cage)
{
    if (!cage)
        return;
    if (cage->status.backlog_s > usual_backlog_s)
        log_warning("cage %s: %.0f s of audio were still waiting, and do not count as listened",
                    cage->config.name, cage->status.backlog_s);
    cage_end_recording(cage);
    listening_time_end_gap(&cage->listening, clock_wall_s(cage->engine->clock));
    pthread_mutex_destroy(&cage->lock);
    model_file_destroy(cage->model);
    free(cage);
}

const struct cage_config *cage_config(const struct cage *cage)
{
    return &cage->config;
}

const struct call_path *cage_call_path(const struct cage *cage)
{
    return &cage->path;
}

void cage_use_dictionary(struct cage *cage, struct live_dictionary *live)
{
    call_path_use_dictionary(&cage->path, live);
}

struct cage_status cage_status(struct cage *cage)
{
    pthread_mutex_lock(&cage->lock);
    struct cage_status status = cage->status;
    pthread_mutex_unlock(&cage->lock);
    return status;
}

void cage_set_watched(struct cage *cage, bool is_watched)
{
    cage->is_watched = is_watched;
}

static void on_onset(void *user, struct moment onset)
{
    struct cage *cage = user;
    struct engine *engine = cage->engine;
    uint64_t id = cage->open_calls[cage->n_opened++ % MAX_OPEN_ONSETS] =
        store_new_call(engine->store);
    event_sink_publish(engine->sink, event_onset(&cage->path.cage, id, onset.at_s));
    pthread_mutex_lock(&cage->lock);
    cage->status.latency_s = clock_wall_s(engine->clock) - onset.time_s;
    pthread_mutex_unlock(&cage->lock);
}

static uint64_t answer_oldest_onset(struct cage *cage)
{
    assert(cage->n_answered < cage->n_opened);
    return cage->open_calls[cage->n_answered++ % MAX_OPEN_ONSETS];
}

static void on_retract(void *user)
{
    struct cage *cage = user;
    event_sink_publish(cage->engine->sink,
                       event_retract(&cage->path.cage, answer_oldest_onset(cage)));
}

static struct heard_call heard_call_of(const struct cage *cage, uint64_t id,
                                       const struct squeak_call *call, struct moment onset,
                                       struct moment offset)
{
    return (struct heard_call){
        .row = {.id = id,
                .recording = cage->recording,
                .onset_s = onset.at_s,
                .offset_s = offset.at_s,
                .time_s = onset.time_s,
                .has_guessed_time = cage->has_guessed_start,
                .measures = call->measures,
                .contour_hz = call->contour_hz,
                .n_contour = call->n_contour,
                .contour_step_ms = call->contour_step_ms,
                .best_channel = call->channel},
        .patch = &call->patch,
        .slices = call->slices,
        .n_slices = call->n_slices,
        .transaction = transaction_create(),
    };
}

static uint64_t on_call(void *user, const struct squeak_call *call, struct moment onset,
                        struct moment offset)
{
    struct cage *cage = user;
    struct heard_call heard = heard_call_of(cage, answer_oldest_onset(cage), call, onset, offset);
    heard.row.given_name = cage->names ? *cage->names++ : NULL;
    heard.row.measures.values[MEASURE_INTERVAL_MS] = 1e3 * (onset.at_s - cage->last_offset_s);

    cage->last_offset_s = offset.at_s;
    /* Saved in the call's transaction, so that after a crash it covers every stored call. */
    if (cage->listening.is_listening)
        transaction_add_listening(heard.transaction, &cage->listening.stretch);
    call_path_send(&cage->path, &heard);
    if (!heard.is_kept)
        listening_time_stop(&cage->listening, onset, "unsaved");

    pthread_mutex_lock(&cage->lock);
    cage->status.n_calls++;
    cage->status.last_call_time_s = onset.time_s;
    pthread_mutex_unlock(&cage->lock);
    return heard.is_kept ? heard.row.id : 0;
}

static void on_overheard(void *user, const struct squeak_call *call, struct moment onset,
                         struct moment offset, struct overheard overheard)
{
    struct cage *cage = user;
    struct heard_call heard =
        heard_call_of(cage, store_new_call(cage->engine->store), call, onset, offset);
    struct call_origin *from = &heard.row.from;
    *from = (struct call_origin){.channel = overheard.from->channel,
                                 .call = overheard.from_call,
                                 .down_db = overheard.down_db};
    snprintf(from->cage, sizeof from->cage, "%.*s", CAGE_BYTES - 1, overheard.from->cage);
    call_path_send_overheard(&cage->path, &heard);
    pthread_mutex_lock(&cage->lock);
    cage->status.n_overheard++;
    pthread_mutex_unlock(&cage->lock);
}

static void on_pulse(void *user, struct moment onset, struct moment offset)
{
    struct cage *cage = user;
    struct transaction *transaction = transaction_create();
    transaction_add_pulse(transaction,
                          &(struct pulse){.cage = cage->path.cage,
                                          .recording = cage->recording,
                                          .frame = (uint64_t)llround(onset.at_s * cage->rate_hz),
                                          .onset_s = onset.at_s,
                                          .offset_s = offset.at_s,
                                          .time_s = onset.time_s});
    store_offer(cage->engine->store, transaction);
    pthread_mutex_lock(&cage->lock);
    cage->status.n_pulses++;
    pthread_mutex_unlock(&cage->lock);
}

static void on_interference(void *user, struct moment onset)
{
    const struct cage *cage = user;
    call_path_mark_interference(&cage->path, cage->recording, onset.at_s, transaction_create());
}

static void on_advanced(void *user, struct moment end)
{
    struct cage *cage = user;
    listening_time_advance(&cage->listening, end);
    /* The store finds out a moment later that it cannot take a call. */
    if (store_keeps_calls(cage->engine->store))
        return;
    double back_s = fmax(0, end.time_s - store_refused_since_time_s(cage->engine->store));
    listening_time_stop(&cage->listening, (struct moment){end.at_s - back_s, end.time_s - back_s},
                        "unsaved");
    cage->unsaved_until = end;
}

/* Time counts as listened only if its calls can be kept too. */
static void on_audible(void *user, struct moment since)
{
    struct cage *cage = user;
    if (store_keeps_calls(cage->engine->store))
        listening_time_listen(&cage->listening, cage->recording,
                              since.at_s < cage->unsaved_until.at_s ? cage->unsaved_until : since);
}

static void on_inaudible(void *user, struct moment since, const char *reason)
{
    struct cage *cage = user;
    listening_time_stop(&cage->listening, since, reason);
    cage->last_offset_s = NAN;
}

static void save_recording(struct cage *cage, const struct opening *opening)
{
    char *settings = provenance_json(cage->engine->config, &cage->config, opening->segments);
    struct recording recording = {.source = opening->source,
                                  .channel = channel_set_next(opening->channels, 0),
                                  .channels = opening->channels,
                                  .rate_hz = opening->rate_hz,
                                  .preset = (enum preset)cage->config.preset,
                                  .start_time_s = opening->time_s,
                                  .start_from = opening->start_from,
                                  .length_s = opening->length_s,
                                  .path = opening->path,
                                  .fingerprint = opening->fingerprint,
                                  .header_rate_hz = opening->header_rate_hz,
                                  .skips = opening->skips,
                                  .settings = settings,
                                  .metadata = opening->metadata,
                                  .squeakd = SQUEAKD_VERSION};
    struct transaction *transaction = transaction_create();
    cage->has_guessed_start =
        opening->start_from && strcmp(opening->start_from, START_FROM_MODIFIED) == 0;
    cage->recording = call_path_add_recording(&cage->path, recording, transaction);
    store_save(cage->engine->store, transaction);
    free(settings);
}

struct channel_listener cage_begin_telling(struct cage *cage, const struct opening *opening)
{
    assert(!cage->channels);
    save_recording(cage, opening);
    cage->rate_hz = opening->rate_hz;
    cage->names = opening->names;
    cage->unsaved_until = (struct moment){0};
    cage->last_offset_s = NAN;
    listening_time_listen(&cage->listening, cage->recording, (struct moment){0, opening->time_s});
    return (struct channel_listener){.onset = on_onset,
                                     .retract = on_retract,
                                     .call = on_call,
                                     .overheard = on_overheard,
                                     .pulse = on_pulse,
                                     .interference = on_interference,
                                     .advanced = on_advanced,
                                     .audible = on_audible,
                                     .inaudible = on_inaudible,
                                     .user = cage};
}

void cage_end_telling(struct cage *cage, struct moment end)
{
    listening_time_stop(&cage->listening, end, NULL);
    listening_time_end_gap(&cage->listening, end.time_s);
}

bool cage_begin_recording(struct cage *cage, struct opening opening, struct error *error)
{
    opening.channels = cage->config.channels;
    opening.sync = cage->config.sync;
    opening.rack = cage->engine->rack;
    opening.microphones = cage->microphones;
    if (!detector_fits_rate(&cage->config.detector, opening.rate_hz, error))
        return error_prefix(error, "preset %s", preset_names[cage->config.preset]);
    struct channel_listener listener = cage_begin_telling(cage, &opening);
    struct clip_options clips = {.config = &cage->engine->audio,
                                 .sink = audio_writer_sink(cage->engine->audio_writer),
                                 .cage = cage->config.name,
                                 .recording = cage->recording};
    cage->channels = channel_group_open(&cage->config, &opening, clips, listener);
    return true;
}

bool cage_is_recording(const struct cage *cage)
{
    return cage->channels;
}

static void set_status(struct cage *cage, enum health health, const char *detail, double backlog_s)
{
    pthread_mutex_lock(&cage->lock);
    struct cage_status *status = &cage->status;
    status->health = health;
    snprintf(status->detail.message, sizeof status->detail.message, "%s", detail);
    status->rate_hz = cage->rate_hz;
    status->level_dbfs =
        cage->channels ? channel_level_dbfs(channel_group_first(cage->channels)) : NAN;
    if (cage->channels)
        status->n_neighbours = channel_group_neighbours(cage->channels, status->neighbours);
    status->listened_s = listening_time_listened_s(&cage->listening);
    status->n_gaps = cage->listening.n_gaps;
    status->backlog_s = backlog_s;
    pthread_mutex_unlock(&cage->lock);
}

void cage_push(struct cage *cage, const struct frames *frames, double backlog_s)
{
    assert(cage->channels);
    channel_group_push(cage->channels, frames, clock_steady_s(cage->engine->clock));
    for (struct strip strip;
         cage->is_watched && channel_draw_strip(channel_group_first(cage->channels), &strip);)
        event_sink_publish(cage->engine->sink,
                           event_spectrum(&cage->path.cage, cage->recording, &strip));
    if (!cage->has_warned_of_pulses &&
        (cage->has_warned_of_pulses = channel_group_has_lost_pulses(cage->channels)))
        log_warning("cage %s: " LOST_PULSES_WARNING, cage->config.name);
    int channel;
    enum health health = channel_group_health(cage->channels, &channel);
    char detail[32] = "";
    if (health != HEALTH_OK && channel_set_count(cage->config.channels) > 1)
        snprintf(detail, sizeof detail, "on channel %d", channel);
    cage->is_behind = backlog_s > (cage->is_behind ? usual_backlog_s : overloaded_backlog_s);
    set_status(cage, health == HEALTH_OK && cage->is_behind ? HEALTH_OVERLOADED : health, detail,
               backlog_s);
}

/* Returns where its audio ended; or the current time if no channel is open. */
static struct moment close_channels(struct cage *cage)
{
    struct moment end = cage->channels ? channel_group_close(cage->channels)
                                       : (struct moment){0, clock_wall_s(cage->engine->clock)};
    cage->channels = NULL;
    return end;
}

void cage_end_recording(struct cage *cage)
{
    if (cage->channels)
        cage_end_telling(cage, close_channels(cage));
}

/* Its last `void_s` were not what they seemed, and nor were their calls. Returns where they began.
 */
static struct moment take_back(struct cage *cage, struct moment end, double void_s)
{
    size_t n_calls = call_path_take_back_since(&cage->path, cage->recording, end.at_s - void_s);
    pthread_mutex_lock(&cage->lock);
    cage->status.n_calls -= n_calls;
    pthread_mutex_unlock(&cage->lock);
    /* The audio was timed rightly only up to there. */
    const struct listening *stretch = &cage->listening.stretch;
    struct moment from =
        cage->listening.is_listening ? (struct moment){stretch->from_s, stretch->from_time_s} : end;
    return (struct moment){end.at_s - void_s, from.time_s + end.at_s - void_s - from.at_s};
}

void cage_lose_source(struct cage *cage, enum health health, const char *detail, double void_s)
{
    bool has_void = cage->channels && void_s > 0;
    struct moment end = close_channels(cage);
    listening_time_stop(&cage->listening, has_void ? take_back(cage, end, void_s) : end,
                        health == HEALTH_STARTING ? "reconfigured" : health_words[health].name);
    set_status(cage, health, detail, 0);
}
