#include "daemon/capture/cage.h"

#include "daemon/capture/recording_writer.h"
#include "daemon/dictionary/import.h"
#include "daemon/store/folder_files.h"
#include "daemon/store/recordings.h"
#include "daemon/system/log.h"
#include "proto/events.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

/* A cage is overloaded from when this much audio waits, until less than the usual backlog does. A
 * source is held back for up to 4 s while its rate is in doubt. */
static const double overloaded_backlog_s = 5;
static const double usual_backlog_s = 2;
/* Files that are nearer than this follow one another, but for the rounding of their starts. */
static const double min_gap_s = 0.01;
#define BETWEEN_FILES_REASON "between_files"

struct cage {
    struct cage_config config;
    struct model_file *model; /* It may be NULL. */
    struct engine *engine;
    struct call_path path;
    struct listening_time listening;
    struct cage_triggers *triggers;
    atomic_bool is_watched;

    struct cage_input *input; /* It is NULL between recordings. */
    struct recording_writer writer;
    bool has_warned_of_pulses, is_behind;

    /* These are of a folder's cage. The spans are in seconds since 1970, and NaN while empty. */
    struct cage_file file;
    struct interval known;       /* All of this is stored as listened or as a gap. */
    struct interval known_since; /* The part since the cage was opened; it is under the lock. */

    pthread_mutex_t lock;
    struct cage_status status;
    const struct microphone *microphones[1 + MAX_CHANNELS]; /* The channel is the index. */
};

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
    bool has_files = config->source.kind == SOURCE_FOLDER;
    cage->listening = listening_time_start(
        engine->store, cage->path.cage,
        has_files ? NAN : stored_cage_until_s(database, config->name), absence_reason);
    cage->listening.has_own_times = has_files;
    cage->known = cage->known_since = (struct interval){NAN, NAN};
    if (has_files)
        cage->known = stored_cage_span(database, config->name);
    if (!database_finish(database, error) || !has_path) {
        call_path_withdraw(&cage->path);
        model_file_destroy(cage->model);
        free(cage);
        return NULL;
    }
    cage->status =
        (struct cage_status){.level_dbfs = NAN, .last_call_time_s = NAN, .latency_s = NAN};
    cage->triggers = cage_triggers_create(engine, config->detector.kind);
    pthread_mutex_init(&cage->lock, NULL);
    pthread_mutex_lock(&engine->opening_lock);
    if (engine->config->compares_cages && !has_files)
        rack_add(engine->rack, config->room, config->name, config->channels, &config->detector,
                 cage->microphones);
    pthread_mutex_unlock(&engine->opening_lock);
    return cage;
}

/* Returns where the recording ended, or the present if there was none. */
static struct moment end_recording(struct cage *cage)
{
    if (!cage->input)
        return (struct moment){0, clock_wall_s(cage->engine->clock)};
    cage_input_finish(cage->input);
    recording_writer_end(&cage->writer);
    struct moment end = cage_input_reached(cage->input);
    cage_input_close(cage->input);
    cage->input = NULL;
    return end;
}

void cage_close(struct cage *cage)
{
    if (!cage)
        return;
    if (cage->status.backlog_s > usual_backlog_s && !cage->listening.has_own_times)
        log_warning("cage %s: %.0f s of audio were still waiting, and do not count as listened",
                    cage->config.name, cage->status.backlog_s);
    listening_time_end(&cage->listening, end_recording(cage));
    cage_triggers_destroy(cage->triggers);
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

struct cage_triggers *cage_triggers(const struct cage *cage)
{
    return cage->triggers;
}

bool cage_is_paused(const struct cage *cage, double time_s)
{
    return !isnan(pauses_until_s(cage->engine->pauses, cage->config.name, time_s));
}

static bool take_finding(void *user, const struct squeak_finding *finding, struct moment reached)
{
    struct cage *cage = user;
    bool is_saved = recording_writer_take(&cage->writer, finding, reached);
    if (finding->kind == SQUEAK_SOUNDING)
        return false;
    double time_s = moment_at(reached, (double)finding->onset_frame / cage->writer.rate_hz).time_s;
    pthread_mutex_lock(&cage->lock);
    struct cage_status *status = &cage->status;
    if (finding->kind == SQUEAK_ONSET)
        status->latency_s = clock_wall_s(cage->engine->clock) - time_s;
    if (finding->kind == SQUEAK_CALL)
        status->last_call_time_s =
            cage->listening.has_own_times ? fmax(status->last_call_time_s, time_s) : time_s;
    status->n_calls += finding->kind == SQUEAK_CALL;
    status->n_taken_back += finding->kind == SQUEAK_INTERFERENCE;
    status->n_overheard += finding->kind == SQUEAK_OVERHEARD;
    status->n_pulses += finding->kind == SQUEAK_PULSE;
    pthread_mutex_unlock(&cage->lock);
    return is_saved;
}

static struct listener_config listener_config_of(const struct cage *cage, uint32_t rate_hz,
                                                 int n_channels)
{
    const struct cage_config *config = &cage->config;
    return (struct listener_config){&config->detector,
                                    rate_hz,
                                    n_channels,
                                    .cages = {{config->channels}},
                                    .n_cages = 1,
                                    .sync = config->sync,
                                    .ids = engine_sound_ids(cage->engine)};
}

bool cage_begin_recording(struct cage *cage, const char *source, uint32_t rate_hz,
                          const struct frames *frames, struct error *error)
{
    const struct cage_config *config = &cage->config;
    struct engine *engine = cage->engine;
    if (!detector_fits_rate(&config->detector, rate_hz, error))
        return error_prefix(error, "preset %s", preset_names[config->preset]);
    cage->writer = (struct recording_writer){cage->path, &cage->listening,
                                             .skip_reason = health_words[HEALTH_OVERRUN].name,
                                             .triggers = cage->triggers};
    recording_writer_begin(&cage->writer, config,
                           (struct recording){.source = source,
                                              .channels = config->channels,
                                              .rate_hz = rate_hz,
                                              .start_time_s = frames->time_s},
                           false);
    struct listener_config listener = listener_config_of(cage, rate_hz, frames->n_channels);
    listener.rack = engine->rack;
    memcpy(listener.microphones, cage->microphones, sizeof cage->microphones);
    struct clip_options clips = {&engine->audio, audio_writer_sink(engine->audio_writer),
                                 config->name, cage->writer.recording};
    cage->input = cage_input_open(&listener, frames->first, frames->time_s, clips,
                                  (struct finding_sink){take_finding, cage});
    return true;
}

bool cage_is_recording(const struct cage *cage)
{
    return cage->input;
}

/* The caller holds the lock. */
static void write_health(struct cage *cage, enum health health, const char *detail,
                         double backlog_s)
{
    struct cage_status *status = &cage->status;
    status->health = health;
    snprintf(status->detail.message, sizeof status->detail.message, "%s", detail);
    status->rate_hz = cage->writer.rate_hz;
    status->listened_s = listening_time_listened_s(&cage->listening);
    status->n_gaps = cage->listening.n_gaps;
    status->backlog_s = backlog_s;
    cage_triggers_tend(cage->triggers);
    status->n_triggers = cage_triggers_describe(cage->triggers, status->triggers);
}

/* The caller holds the lock. `state` is NULL between recordings. */
static void write_state(struct cage_status *status, const struct cage_state *state)
{
    status->level_dbfs = state ? state->level_dbfs : NAN;
    status->n_neighbours = state ? state->n_neighbours : status->n_neighbours;
    for (size_t i = 0; state && i < state->n_neighbours; i++) {
        const struct heard_neighbour *heard = &state->neighbours[i];
        status->neighbours[i] =
            (struct neighbour_status){.down_db = heard->down_db, .n_calls = heard->n_calls};
        snprintf(status->neighbours[i].cage, CAGE_BYTES, "%.*s", CAGE_BYTES - 1, heard->cage);
    }
}

static void set_status(struct cage *cage, const struct cage_state *state, enum health health,
                       const char *detail, double backlog_s)
{
    pthread_mutex_lock(&cage->lock);
    write_health(cage, health, detail, backlog_s);
    write_state(&cage->status, state);
    pthread_mutex_unlock(&cage->lock);
}

/* Returns how the input is then. */
static struct cage_state push(struct cage *cage, const struct frames *frames, double now_s)
{
    struct squeak_listener *listener = cage_input_listener(cage->input);
    listener_follow_calls(listener, cage_triggers_tend(cage->triggers));
    double playback_until_s =
        cage_triggers_playback_until_s(cage->triggers, cage_input_reached(cage->input));
    if (playback_until_s > 0)
        listener_expect_playback(listener, (uint64_t)(playback_until_s * cage->writer.rate_hz));
    cage_input_push(cage->input, frames, now_s);
    recording_writer_advance(&cage->writer, cage_input_reached(cage->input));
    for (struct strip strip; cage->is_watched && listener_draw_strip(listener, &strip);)
        event_sink_publish(cage->engine->sink,
                           event_spectrum(&cage->path.cage, cage->writer.recording, &strip));

    struct cage_state state = listener_cage_state(listener, 0);
    if (state.has_lost_pulses && !cage->has_warned_of_pulses)
        log_warning("cage %s: " LOST_PULSES_WARNING, cage->config.name);
    cage->has_warned_of_pulses |= state.has_lost_pulses;
    return state;
}

static void name_unwell_channel(const struct cage *cage, const struct cage_state *state,
                                struct error *detail)
{
    detail->message[0] = '\0';
    if (state->health != HEALTH_OK && cage->writer.has_several_channels)
        error_write(detail, "on channel %d", state->unwell_channel);
}

void cage_push(struct cage *cage, const struct frames *frames, double backlog_s)
{
    struct cage_state state = push(cage, frames, clock_steady_s(cage->engine->clock));
    struct error detail;
    name_unwell_channel(cage, &state, &detail);
    cage->is_behind = backlog_s > (cage->is_behind ? usual_backlog_s : overloaded_backlog_s);
    bool is_overloaded = state.health == HEALTH_OK && cage->is_behind;
    set_status(cage, &state, is_overloaded ? HEALTH_OVERLOADED : state.health, detail.message,
               backlog_s);
}

/* The last `void_s` of the recording came at the wrong rate, so its calls are taken back. Returns
 * the moment at which that audio began. */
static struct moment take_back(struct cage *cage, struct moment end, double void_s)
{
    size_t n_calls =
        call_path_take_back_since(&cage->writer.path, cage->writer.recording, end.at_s - void_s);
    pthread_mutex_lock(&cage->lock);
    cage->status.n_taken_back += n_calls;
    pthread_mutex_unlock(&cage->lock);
    /* The end was timed wrongly, so the moment is counted from the start of the stretch. */
    const struct listening *stretch = &cage->listening.stretch;
    return moment_at(
        cage->listening.is_listening ? (struct moment){stretch->from_s, stretch->from_time_s} : end,
        end.at_s - void_s);
}

void cage_stop_listening(struct cage *cage, enum health health, double void_s)
{
    bool has_void = cage->input && void_s > 0;
    struct moment end = end_recording(cage);
    listening_time_stop(&cage->listening, has_void ? take_back(cage, end, void_s) : end,
                        health == HEALTH_STARTING ? "reconfigured" : health_words[health].name);
}

void cage_lose_source(struct cage *cage, enum health health, const char *detail, double void_s)
{
    cage_stop_listening(cage, health, void_s);
    set_status(cage, NULL, health, detail, 0);
}

static bool take_file_finding(void *user, const struct squeak_finding *finding,
                              struct moment reached)
{
    struct cage *cage = user;
    enum novelty novelty = cage->file.resumption
                               ? resumption_judge(cage->file.resumption, finding, reached)
                               : FINDING_IS_STORED;
    return novelty == FINDING_IS_NEW ? take_finding(cage, finding, reached)
                                     : novelty == FINDING_LACKS_CLIP;
}

static void take_file_chunk(void *user, struct audio_chunk *chunk)
{
    struct cage *cage = user;
    chunk->call = resumption_stored_id(cage->file.resumption, chunk->call);
    struct chunk_sink sink = audio_writer_sink(cage->engine->audio_writer);
    sink.take(sink.user, chunk);
}

static struct interval joined(struct interval a, struct interval b)
{
    return (struct interval){fmin(a.onset_s, b.onset_s), fmax(a.offset_s, b.offset_s)};
}

/* A file within the known time needs no gap: the store takes it out of the one that it fills. */
static void add_gaps_around(struct cage *cage, struct interval file)
{
    struct interval gap = file.onset_s > cage->known.offset_s
                              ? (struct interval){cage->known.offset_s, file.onset_s}
                              : (struct interval){file.offset_s, cage->known.onset_s};
    if (gap.offset_s - gap.onset_s >= min_gap_s)
        listening_time_add_gap(&cage->listening, gap.onset_s, gap.offset_s, BETWEEN_FILES_REASON);
    cage->known = joined(cage->known, file);
    pthread_mutex_lock(&cage->lock);
    cage->known_since = joined(cage->known_since, file);
    pthread_mutex_unlock(&cage->lock);
}

void cage_begin_file(struct cage *cage, const struct cage_file *file, struct rack *rack)
{
    const struct cage_config *config = &cage->config;
    const struct recording *row = &file->row;
    cage->file = *file;
    cage->writer = (struct recording_writer){cage->path, &cage->listening, SKIPPED_REASON,
                                             .triggers = cage->triggers, .rate_hz = row->rate_hz};
    if (file->resumption) {
        add_gaps_around(cage,
                        (struct interval){row->start_time_s, row->start_time_s + row->length_s});
        recording_writer_resume(&cage->writer, row, resumption_stretch(file->resumption));
    }
    struct listener_config listener = listener_config_of(cage, row->rate_hz, file->n_channels);
    listener.has_headroom = file->has_headroom;
    listener.rack = rack;
    if (rack)
        rack_add(rack, config->room, config->name, config->channels, &config->detector,
                 listener.microphones);
    struct audio_config no_audio = {0};
    struct clip_options clips = {file->resumption ? &cage->engine->audio : &no_audio,
                                 {take_file_chunk, cage},
                                 config->name,
                                 cage->writer.recording};
    cage->input = cage_input_open(&listener, 0, row->start_time_s, clips,
                                  (struct finding_sink){take_file_finding, cage});
}

void cage_push_file(struct cage *cage, const struct frames *frames)
{
    if (cage_is_paused(cage, frames->time_s)) {
        cage->writer.skip_reason = health_words[HEALTH_PAUSED].name;
        return;
    }
    /* The file's own clock limits the wait for neighbours, so that a file always gives the same. */
    double now_s = (double)(frames->first + frames->n) / cage->writer.rate_hz;
    if (!cage->file.resumption) {
        cage_input_push(cage->input, frames, now_s);
        return;
    }
    struct cage_state state = push(cage, frames, now_s);
    cage->writer.skip_reason = SKIPPED_REASON;
    pthread_mutex_lock(&cage->lock);
    write_state(&cage->status, &state);
    pthread_mutex_unlock(&cage->lock);
}

void cage_leave_file(struct cage *cage)
{
    if (!cage->input)
        return;
    const struct listening *stretch = &cage->listening.stretch;
    listening_time_stop(&cage->listening, (struct moment){stretch->to_s, stretch->to_time_s}, NULL);
    /* Whoever resumes the file finds the same gap again. */
    cage->listening.gap_reason = NULL;
    /* With other settings, the part before this is never listened to again. */
    cage_input_cut_waiting_clips(cage->input);
    recording_writer_end(&cage->writer);
    cage_input_close(cage->input);
    cage->input = NULL;
    resumption_destroy(cage->file.resumption);
    cage->file.resumption = NULL;
}

enum health cage_finish_file(struct cage *cage, struct error *detail)
{
    cage_input_finish(cage->input);
    struct cage_state state = listener_cage_state(cage_input_listener(cage->input), 0);
    /* Frames are skipped only for a pause or by the recorder, and neither is a fault. */
    state.health = state.health == HEALTH_OVERRUN ? HEALTH_OK : state.health;
    name_unwell_channel(cage, &state, detail);
    if (cage->file.resumption) {
        struct moment reached = cage_input_reached(cage->input);
        struct moment end = moment_at(reached, cage->file.row.length_s);
        listening_time_stop(&cage->listening, reached,
                            end.at_s - reached.at_s >= min_gap_s ? cage->writer.skip_reason : NULL);
        listening_time_end(&cage->listening, end);
    }
    cage_leave_file(cage);
    return state.health;
}

void cage_set_health(struct cage *cage, enum health health, const char *detail, double backlog_s)
{
    pthread_mutex_lock(&cage->lock);
    write_health(cage, health, detail, backlog_s);
    pthread_mutex_unlock(&cage->lock);
}

double cage_files_span_s(struct cage *cage)
{
    pthread_mutex_lock(&cage->lock);
    double span_s = cage->known_since.offset_s - cage->known_since.onset_s;
    pthread_mutex_unlock(&cage->lock);
    return span_s;
}
