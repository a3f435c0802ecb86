#include "daemon/capture/cage.h"

#include "core/numbers.h"
#include "daemon/audio/clip_buffer.h"
#include "daemon/capture/input_health.h"
#include "daemon/capture/listening_time.h"
#include "daemon/system/clock.h"
#include "proto/provenance.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

struct cage {
    struct engine *engine;
    struct cage_config config;
    struct call_path call_path;
    struct listening_time listening;
    atomic_bool is_watched;

    /* Of the recording. Its frames count from 0. */
    struct detector *detector; /* NULL between recordings */
    struct clip_buffer *clip_buffer;
    struct input_health input_health;
    uint64_t recording, source_origin, next_frame;
    uint32_t rate_hz;
    double next_time_s;
    uint64_t open_call, drawn_until;
    double last_offset_s; /* NaN after a gap */

    pthread_mutex_t lock;
    struct cage_status status;
};

static bool join_engine(struct cage *cage, const char *absence_reason, struct error *error)
{
    struct engine *engine = cage->engine;
    struct database *database = engine_join(engine, &cage->config, &cage->call_path, error)
                                    ? engine_read(engine, error)
                                    : NULL;
    if (!database)
        return false;
    cage->listening =
        listening_time_start(engine->store, cage->config.name,
                             stored_cage_until_s(database, cage->config.name), absence_reason);
    return database_finish(database, error);
}

struct cage *cage_open(struct engine *engine, const struct cage_config *config,
                       const char *absence_reason, struct error *error)
{
    struct cage *cage = NEW(struct cage);
    cage->engine = engine;
    cage->config = *config;
    cage->status =
        (struct cage_status){.level_dbfs = NAN, .last_call_time_s = NAN, .latency_s = NAN};
    pthread_mutex_init(&cage->lock, NULL);
    if (join_engine(cage, absence_reason, error))
        return cage;
    cage_close(cage);
    return NULL;
}

void cage_close(struct cage *cage)
{
    if (!cage)
        return;
    cage_end_recording(cage);
    listening_time_finish(&cage->listening, clock_wall_s(system_clock));
    if (cage->call_path.map_queue)
        mapper_close_map_queue(cage->call_path.map_queue);
    pthread_mutex_destroy(&cage->lock);
    free(cage);
}

const struct cage_config *cage_config(const struct cage *cage)
{
    return &cage->config;
}

struct live_dictionary *cage_dictionary(const struct cage *cage)
{
    return call_path_dictionary(&cage->call_path);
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

static struct moment moment_of(const struct cage *cage, uint64_t frame)
{
    double ahead_s = ((double)frame - (double)cage->next_frame) / cage->rate_hz;
    return (struct moment){(double)frame / cage->rate_hz, cage->next_time_s + ahead_s};
}

static void on_onset(void *user, uint64_t frame)
{
    struct cage *cage = user;
    struct engine *engine = cage->engine;
    struct moment onset = moment_of(cage, frame);
    cage->open_call = store_new_call(engine->store);
    event_sink_publish(engine->sink, event_onset(cage->config.name, cage->open_call, onset.at_s));
    pthread_mutex_lock(&cage->lock);
    cage->status.latency_s = clock_wall_s(system_clock) - onset.time_s;
    pthread_mutex_unlock(&cage->lock);
}

static void on_retract(void *user)
{
    struct cage *cage = user;
    event_sink_publish(cage->engine->sink, event_retract(cage->config.name, cage->open_call));
}

static void on_call(void *user, struct call *call)
{
    struct cage *cage = user;
    struct moment onset = moment_of(cage, call->onset_frame);
    struct heard_call heard = {.cage = cage->config.name,
                               .id = cage->open_call,
                               .recording = cage->recording,
                               .onset_s = onset.at_s,
                               .offset_s = moment_of(cage, call->offset_frame).at_s,
                               .time_s = onset.time_s,
                               .call = call};
    call->measures.values[MEASURE_INTERVAL_MS] = 1e3 * (heard.onset_s - cage->last_offset_s);
    cage->last_offset_s = heard.offset_s;
    struct live_dictionary *live = cage_dictionary(cage);
    if (live)
        heard.labelling = live_dictionary_label(live, &call->patch);

    struct transaction *transaction = transaction_of_call(&heard);
    if (cage->listening.is_listening)
        transaction_add_listening(transaction, &cage->listening.stretch);
    if (store_offer(cage->engine->store, transaction))
        clip_buffer_want_clip(cage->clip_buffer, heard.id, call->onset_frame, call->offset_frame);
    else
        listening_time_stop(&cage->listening, onset, "unsaved");
    call_path_share(&cage->call_path, &heard);
    call_destroy(call);

    pthread_mutex_lock(&cage->lock);
    cage->status.n_calls++;
    cage->status.last_call_time_s = heard.time_s;
    pthread_mutex_unlock(&cage->lock);
}

static void save_recording(struct cage *cage, const struct opening *opening)
{
    struct cage_config heard_as = cage->config;
    heard_as.channel = opening->channel;
    char *settings = provenance_json(cage->engine->config, &cage->config, opening->segments);
    struct live_dictionary *live = cage_dictionary(cage);
    struct recording recording = {.id = cage->recording,
                                  .cage = &heard_as,
                                  .source = opening->source,
                                  .rate_hz = opening->rate_hz,
                                  .dictionary = live ? live_dictionary_identity(live)->id : NULL,
                                  .start_time_s = opening->time_s,
                                  .settings = settings,
                                  .metadata = opening->metadata,
                                  .squeakd = SQUEAKD_VERSION};
    store_save(cage->engine->store, transaction_of_recording(&recording));
    free(settings);
}

bool cage_begin_recording(struct cage *cage, const struct opening *opening, struct error *error)
{
    struct engine *engine = cage->engine;
    struct cage_config fitted = cage->config;
    if (!detector_fits_rate(&fitted.detector, opening->rate_hz, error))
        return error_prefix(error, "preset %s", preset_names[fitted.preset]);
    for (size_t i = 0; i < opening->n_segments; i++) {
        uint64_t n_frames = opening->segments[i].offset_frame - opening->segments[i].onset_frame;
        fitted.detector.max_duration_ms =
            fmax(fitted.detector.max_duration_ms, 1e3 * (double)n_frames / opening->rate_hz);
    }
    cage->recording = store_new_recording(engine->store);
    cage->source_origin = opening->first_frame;
    cage->rate_hz = opening->rate_hz;
    cage->next_frame = 0;
    cage->next_time_s = opening->time_s;
    cage->last_offset_s = NAN;
    cage->detector = detector_create(
        &fitted.detector, opening->rate_hz,
        (struct detector_listener){
            .onset = on_onset, .retract = on_retract, .call = on_call, .user = cage});
    detector_follow(cage->detector, opening->forerunner);
    if (opening->segments)
        detector_use_segments(cage->detector, opening->segments, opening->n_segments);
    struct audio_config audio = engine->config->audio;
    audio.continuous &= engine->pace == PACE_LIVE;
    cage->clip_buffer = clip_buffer_create(engine->audio_writer, &audio, &fitted, cage->recording,
                                           opening->rate_hz);
    input_health_start(&cage->input_health, opening->rate_hz);
    save_recording(cage, opening);
    listening_time_listen(&cage->listening, cage->recording, moment_of(cage, 0));
    return true;
}

bool cage_is_recording(const struct cage *cage)
{
    return cage->detector;
}

static void cross_gap(struct cage *cage, uint64_t frame, double time_s)
{
    detector_finish(cage->detector, frame);
    clip_buffer_finish(cage->clip_buffer, frame);
    listening_time_stop(&cage->listening, moment_of(cage, cage->next_frame), "overrun");
    input_health_note_overrun(&cage->input_health, frame);
    cage->last_offset_s = NAN;
    cage->next_frame = frame;
    cage->next_time_s = time_s;
    if (input_health_can_hear(&cage->input_health))
        listening_time_listen(&cage->listening, cage->recording, moment_of(cage, frame));
}

/* After the vigil has judged another stretch of the input. */
static void follow_input_health(struct cage *cage)
{
    struct input_health *input_health = &cage->input_health;
    if (!input_health_can_hear(input_health)) {
        listening_time_stop(&cage->listening, moment_of(cage, input_health->since_frame),
                            health_words[input_health->health].name);
        cage->last_offset_s = NAN;
    } else if (store_has_room(cage->engine->store)) {
        listening_time_listen(&cage->listening, cage->recording,
                              moment_of(cage, input_health->window_frame));
    }
}

static void set_status(struct cage *cage, enum health health, const char *detail, double backlog_s)
{
    pthread_mutex_lock(&cage->lock);
    struct cage_status *status = &cage->status;
    status->health = health;
    snprintf(status->detail.message, sizeof status->detail.message, "%s", detail);
    status->rate_hz = cage->rate_hz;
    status->level_dbfs = cage->detector ? cage->input_health.level_dbfs : NAN;
    status->listened_s = listening_time_listened_s(&cage->listening);
    status->n_gaps = cage->listening.n_gaps;
    status->backlog_s = backlog_s;
    pthread_mutex_unlock(&cage->lock);
}

void cage_push(struct cage *cage, const float *samples, size_t n_frames, uint64_t first_frame,
               double time_s, double backlog_s)
{
    if (first_frame - cage->source_origin != cage->next_frame)
        cross_gap(cage, first_frame - cage->source_origin, time_s);
    for (size_t done = 0, count; done < n_frames; done += count) {
        count = size_min(size_min(n_frames - done, MAX_CLIP_BUFFER_PUSH_FRAMES),
                         input_health_room(&cage->input_health));
        clip_buffer_push(cage->clip_buffer, samples + done, count,
                         time_s + (double)done / cage->rate_hz);
        cage->next_frame += count;
        cage->next_time_s = time_s + (double)(done + count) / cage->rate_hz;
        listening_time_advance(&cage->listening, moment_of(cage, cage->next_frame));
        detector_push(cage->detector, samples + done, count);
        if (input_health_push(&cage->input_health, samples + done, count,
                              detector_noise_floor(cage->detector)))
            follow_input_health(cage);
    }
    for (struct strip strip;
         cage->is_watched && detector_draw_strip(cage->detector, &cage->drawn_until, &strip);)
        event_sink_publish(cage->engine->sink,
                           event_spectrum(cage->config.name, cage->recording, &strip));
    set_status(cage, input_health_health(&cage->input_health), "", backlog_s);
}

static void end_recording(struct cage *cage, const char *gap_reason)
{
    if (!cage->detector) {
        listening_time_stop(&cage->listening, (struct moment){0, clock_wall_s(system_clock)},
                            gap_reason);
        return;
    }
    detector_finish(cage->detector, 0);
    clip_buffer_finish(cage->clip_buffer, 0);
    detector_destroy(cage->detector);
    clip_buffer_destroy(cage->clip_buffer);
    cage->detector = NULL;
    struct moment end = moment_of(cage, cage->next_frame);
    listening_time_stop(&cage->listening, end, gap_reason);
    if (!gap_reason)
        listening_time_finish(&cage->listening, end.time_s);
}

void cage_end_recording(struct cage *cage)
{
    if (cage->detector)
        end_recording(cage, NULL);
}

void cage_lose_source(struct cage *cage, enum health health, const char *detail)
{
    end_recording(cage, health == HEALTH_STARTING ? "reconfigured" : health_words[health].name);
    set_status(cage, health, detail, 0);
}
