#include "daemon/pipeline/cage.h"

#include "core/numbers.h"
#include "daemon/pipeline/coverage.h"
#include "daemon/pipeline/tape.h"
#include "daemon/pipeline/vigil.h"
#include "daemon/system/clock.h"
#include "proto/provenance.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

struct cage {
    struct pipeline *pipeline;
    struct cage_config config;
    struct membership membership;
    struct coverage coverage;
    atomic_bool is_watched;

    /* Of the recording. Its frames count from 0. */
    struct detector *detector; /* NULL between recordings */
    struct tape *tape;
    struct vigil vigil;
    uint64_t recording, source_origin, next_frame;
    uint32_t rate_hz;
    double next_time_s;
    uint64_t open_call, drawn_until;
    double last_offset_s; /* NaN after a gap */

    pthread_mutex_t lock;
    struct cage_status status;
};

static bool join_pipeline(struct cage *cage, const char *absence_reason, struct error *error)
{
    struct pipeline *pipeline = cage->pipeline;
    struct database *database = pipeline_join(pipeline, &cage->config, &cage->membership, error)
                                    ? pipeline_read(pipeline, error)
                                    : NULL;
    if (!database)
        return false;
    cage->coverage =
        coverage_start(pipeline->store, cage->config.name,
                       stored_cage_until_s(database, cage->config.name), absence_reason);
    return database_finish(database, error);
}

struct cage *cage_open(struct pipeline *pipeline, const struct cage_config *config,
                       const char *absence_reason, struct error *error)
{
    struct cage *cage = NEW(struct cage);
    cage->pipeline = pipeline;
    cage->config = *config;
    cage->status =
        (struct cage_status){.level_dbfs = NAN, .last_call_time_s = NAN, .latency_s = NAN};
    pthread_mutex_init(&cage->lock, NULL);
    if (join_pipeline(cage, absence_reason, error))
        return cage;
    cage_close(cage);
    return NULL;
}

void cage_close(struct cage *cage)
{
    if (!cage)
        return;
    cage_end_recording(cage);
    coverage_finish(&cage->coverage, clock_wall_s());
    if (cage->membership.lane)
        mapper_close_lane(cage->membership.lane);
    pthread_mutex_destroy(&cage->lock);
    free(cage);
}

const struct cage_config *cage_config(const struct cage *cage)
{
    return &cage->config;
}

struct lexicon *cage_lexicon(const struct cage *cage)
{
    return membership_lexicon(&cage->membership);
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
    struct pipeline *pipeline = cage->pipeline;
    struct moment onset = moment_of(cage, frame);
    cage->open_call = store_new_call(pipeline->store);
    outlet_publish(pipeline->outlet, event_onset(cage->config.name, cage->open_call, onset.at_s));
    pthread_mutex_lock(&cage->lock);
    cage->status.latency_s = clock_wall_s() - onset.time_s;
    pthread_mutex_unlock(&cage->lock);
}

static void on_retract(void *user)
{
    struct cage *cage = user;
    outlet_publish(cage->pipeline->outlet, event_retract(cage->config.name, cage->open_call));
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
    struct lexicon *lexicon = cage_lexicon(cage);
    if (lexicon)
        heard.labelling = lexicon_label(lexicon, &call->patch);

    struct record *record = record_of_call(&heard);
    if (cage->coverage.is_listening)
        record_add_listening(record, &cage->coverage.stretch);
    if (store_offer(cage->pipeline->store, record))
        tape_want_clip(cage->tape, heard.id, call->onset_frame, call->offset_frame);
    else
        coverage_stop(&cage->coverage, onset, "unsaved");
    membership_share(&cage->membership, &heard);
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
    char *settings = provenance_json(cage->pipeline->config, &cage->config, opening->segments);
    struct lexicon *lexicon = cage_lexicon(cage);
    struct recording recording = {.id = cage->recording,
                                  .cage = &heard_as,
                                  .source = opening->source,
                                  .rate_hz = opening->rate_hz,
                                  .dictionary = lexicon ? lexicon_identity(lexicon)->id : NULL,
                                  .start_time_s = opening->time_s,
                                  .settings = settings,
                                  .metadata = opening->metadata,
                                  .squeakd = SQUEAKD_VERSION};
    store_save(cage->pipeline->store, record_of_recording(&recording));
    free(settings);
}

bool cage_begin_recording(struct cage *cage, const struct opening *opening, struct error *error)
{
    struct pipeline *pipeline = cage->pipeline;
    struct cage_config fitted = cage->config;
    if (!voice_fits_rate(&fitted.voice, opening->rate_hz, error))
        return error_prefix(error, "preset %s", preset_names[fitted.preset]);
    for (size_t i = 0; i < opening->n_segments; i++) {
        uint64_t n_frames = opening->segments[i].offset_frame - opening->segments[i].onset_frame;
        fitted.voice.max_duration_ms =
            fmax(fitted.voice.max_duration_ms, 1e3 * (double)n_frames / opening->rate_hz);
    }
    cage->recording = store_new_recording(pipeline->store);
    cage->source_origin = opening->first_frame;
    cage->rate_hz = opening->rate_hz;
    cage->next_frame = 0;
    cage->next_time_s = opening->time_s;
    cage->last_offset_s = NAN;
    cage->detector = detector_create(
        &fitted.voice, opening->rate_hz,
        (struct detector_listener){
            .onset = on_onset, .retract = on_retract, .call = on_call, .user = cage});
    detector_follow(cage->detector, opening->forerunner);
    if (opening->segments)
        detector_use_segments(cage->detector, opening->segments, opening->n_segments);
    struct audio_config audio = pipeline->config->audio;
    audio.continuous &= pipeline->pace == PACE_LIVE;
    cage->tape = tape_create(pipeline->archive, &audio, &fitted, cage->recording, opening->rate_hz);
    vigil_start(&cage->vigil, opening->rate_hz);
    save_recording(cage, opening);
    coverage_listen(&cage->coverage, cage->recording, moment_of(cage, 0));
    return true;
}

bool cage_is_recording(const struct cage *cage)
{
    return cage->detector;
}

static void cross_gap(struct cage *cage, uint64_t frame, double time_s)
{
    detector_finish(cage->detector, frame);
    tape_finish(cage->tape, frame);
    coverage_stop(&cage->coverage, moment_of(cage, cage->next_frame), "overrun");
    vigil_note_overrun(&cage->vigil, frame);
    cage->last_offset_s = NAN;
    cage->next_frame = frame;
    cage->next_time_s = time_s;
    if (vigil_can_hear(&cage->vigil))
        coverage_listen(&cage->coverage, cage->recording, moment_of(cage, frame));
}

/* After the vigil has judged another stretch of the input. */
static void follow_vigil(struct cage *cage)
{
    struct vigil *vigil = &cage->vigil;
    if (!vigil_can_hear(vigil)) {
        coverage_stop(&cage->coverage, moment_of(cage, vigil->since_frame),
                      health_words[vigil->health].name);
        cage->last_offset_s = NAN;
    } else if (store_has_room(cage->pipeline->store)) {
        coverage_listen(&cage->coverage, cage->recording, moment_of(cage, vigil->window_frame));
    }
}

static void set_status(struct cage *cage, enum health health, const char *detail, double backlog_s)
{
    pthread_mutex_lock(&cage->lock);
    struct cage_status *status = &cage->status;
    status->health = health;
    snprintf(status->detail.message, sizeof status->detail.message, "%s", detail);
    status->rate_hz = cage->rate_hz;
    status->level_dbfs = cage->detector ? cage->vigil.level_dbfs : NAN;
    status->listened_s = coverage_listened_s(&cage->coverage);
    status->n_gaps = cage->coverage.n_gaps;
    status->backlog_s = backlog_s;
    pthread_mutex_unlock(&cage->lock);
}

void cage_push(struct cage *cage, const float *samples, size_t n_frames, uint64_t first_frame,
               double time_s, double backlog_s)
{
    if (first_frame - cage->source_origin != cage->next_frame)
        cross_gap(cage, first_frame - cage->source_origin, time_s);
    for (size_t done = 0, count; done < n_frames; done += count) {
        count =
            size_min(size_min(n_frames - done, MOST_TAPE_PUSH_FRAMES), vigil_room(&cage->vigil));
        tape_push(cage->tape, samples + done, count, time_s + (double)done / cage->rate_hz);
        cage->next_frame += count;
        cage->next_time_s = time_s + (double)(done + count) / cage->rate_hz;
        coverage_advance(&cage->coverage, moment_of(cage, cage->next_frame));
        detector_push(cage->detector, samples + done, count);
        if (vigil_push(&cage->vigil, samples + done, count, detector_floor(cage->detector)))
            follow_vigil(cage);
    }
    for (struct strip strip;
         cage->is_watched && detector_draw_strip(cage->detector, &cage->drawn_until, &strip);)
        outlet_publish(cage->pipeline->outlet,
                       event_spectrum(cage->config.name, cage->recording, &strip));
    set_status(cage, vigil_health(&cage->vigil), "", backlog_s);
}

static void end_recording(struct cage *cage, const char *gap_reason)
{
    if (!cage->detector) {
        coverage_stop(&cage->coverage, (struct moment){0, clock_wall_s()}, gap_reason);
        return;
    }
    detector_finish(cage->detector, 0);
    tape_finish(cage->tape, 0);
    detector_destroy(cage->detector);
    tape_destroy(cage->tape);
    cage->detector = NULL;
    struct moment end = moment_of(cage, cage->next_frame);
    coverage_stop(&cage->coverage, end, gap_reason);
    if (!gap_reason)
        coverage_finish(&cage->coverage, end.time_s);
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
