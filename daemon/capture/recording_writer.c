#include "daemon/capture/recording_writer.h"

#include "core/listen/listener.h"
#include "daemon/audio/start_time.h"
#include "daemon/store/recordings.h"
#include "daemon/store/sync.h"
#include "proto/events.h"
#include "proto/provenance.h"

#include <stdio.h>
#include <stdlib.h>

uint64_t recording_writer_add(const struct call_path *path, const struct cage_config *cage,
                              struct recording recording, bool has_given_segments,
                              struct transaction *transaction)
{
    char *settings = provenance_json(path->engine->config, cage, has_given_segments);
    recording.channel = channel_set_next(recording.channels, 0);
    recording.preset = (enum preset)cage->preset;
    recording.settings = settings;
    recording.squeakd = SQUEAKD_VERSION;
    uint64_t id = call_path_add_recording(path, recording, transaction);
    free(settings);
    return id;
}

static void take_up(struct recording_writer *writer, const struct recording *recording)
{
    writer->rate_hz = recording->rate_hz;
    writer->has_guessed_start =
        recording->start_from && strcmp(recording->start_from, START_FROM_MODIFIED) == 0;
    writer->has_several_channels = channel_set_count(recording->channels) > 1;
    writer->is_audible = true;
    writer->can_listen_from = (struct moment){0, recording->start_time_s};
    if (writer->triggers)
        cage_triggers_begin_recording(writer->triggers, &writer->path, writer->recording,
                                      writer->rate_hz,
                                      writer->has_guessed_start ? NAN : recording->start_time_s);
}

void recording_writer_begin(struct recording_writer *writer, const struct cage_config *cage,
                            struct recording recording, bool has_given_segments)
{
    struct transaction *transaction = transaction_create();
    writer->recording =
        recording_writer_add(&writer->path, cage, recording, has_given_segments, transaction);
    store_save(writer->path.engine->store, transaction);
    take_up(writer, &recording);
    listening_time_listen(writer->listening, writer->recording, writer->can_listen_from);
}

void recording_writer_resume(struct recording_writer *writer, const struct recording *recording,
                             const struct listening *stretch)
{
    writer->recording = stretch->recording;
    take_up(writer, recording);
    writer->resume_s = stretch->to_s;
    listening_time_resume(writer->listening, stretch);
}

void recording_writer_end(struct recording_writer *writer)
{
    if (writer->triggers)
        cage_triggers_end_recording(writer->triggers);
}

static void stop_as_unsaved(struct recording_writer *writer, struct moment since,
                            struct moment reached)
{
    listening_time_stop(writer->listening, since, "unsaved");
    writer->can_listen_from = reached;
}

void recording_writer_advance(struct recording_writer *writer, struct moment reached)
{
    if (reached.at_s < writer->resume_s)
        return;
    struct store *store = writer->path.engine->store;
    bool keeps_calls = store_keeps_calls(store);
    if (keeps_calls && writer->is_audible)
        listening_time_listen(writer->listening, writer->recording, writer->can_listen_from);
    listening_time_advance(writer->listening, reached);
    if (keeps_calls)
        return;
    /* The store finds out only a moment later that it cannot take a call. */
    double back_s = fmax(0, reached.time_s - store_refused_since_time_s(store));
    stop_as_unsaved(writer, moment_at(reached, reached.at_s - back_s), reached);
}

struct call_row call_row_of(const struct squeak_finding *finding, uint32_t rate_hz,
                            bool has_several_channels)
{
    struct squeak_pitches contour = call_pitches(finding->call);
    return (struct call_row){.id = finding->id,
                             .onset_s = (double)finding->onset_frame / rate_hz,
                             .offset_s = (double)finding->offset_frame / rate_hz,
                             .measures = finding->call->measures,
                             .contour_hz = contour.pitch_hz,
                             .n_contour = contour.n_points,
                             .contour_step_ms = contour.step_ms,
                             .best_channel = has_several_channels ? finding->channel : 0};
}

static struct found_call found_call_of(const struct recording_writer *writer,
                                       const struct squeak_finding *finding, struct moment onset)
{
    const struct squeak_call *call = finding->call;
    struct found_call found = {
        .row = call_row_of(finding, writer->rate_hz, writer->has_several_channels),
        .patch = &call->patch,
        .slices = call->slices,
        .n_slices = call->n_slices,
        .transaction = transaction_create(),
    };
    found.row.recording = writer->recording;
    found.row.time_s = onset.time_s;
    found.row.has_guessed_time = writer->has_guessed_start;
    return found;
}

static bool save_call(struct recording_writer *writer, const struct squeak_finding *finding,
                      struct moment onset, struct moment reached)
{
    struct found_call call = found_call_of(writer, finding, onset);
    call.row.given_name = writer->names ? *writer->names++ : NULL;
    /* The stretch is saved with the call, so that after a crash it covers every stored call. */
    if (writer->listening->is_listening)
        transaction_add_listening(call.transaction, &writer->listening->stretch);
    if (writer->triggers)
        call.early_label = cage_triggers_early_label(writer->triggers, finding->id);
    call_path_send(&writer->path, &call);
    if (writer->triggers)
        cage_triggers_take_call(writer->triggers, &call.row);
    if (!call.is_kept)
        stop_as_unsaved(writer, onset, reached);
    return call.is_kept;
}

static void save_overheard(struct recording_writer *writer, const struct squeak_finding *finding,
                           struct moment onset)
{
    struct found_call call = found_call_of(writer, finding, onset);
    struct call_origin *from = &call.row.from;
    *from = (struct call_origin){.channel = finding->from.channel,
                                 .call = finding->from.id,
                                 .down_db = finding->from.down_db};
    /* The channels of one file all belong to the one cage that stands for files. */
    const char *cage = finding->call->from_cage ? finding->call->from_cage : writer->path.cage.name;
    snprintf(from->cage, sizeof from->cage, "%.*s", CAGE_BYTES - 1, cage);
    call_path_send_overheard(&writer->path, &call);
}

static void save_pulse(const struct recording_writer *writer, const struct squeak_finding *finding,
                       struct moment onset)
{
    struct transaction *transaction = transaction_create();
    transaction_add_pulse(
        transaction, &(struct pulse){.cage = writer->path.cage,
                                     .recording = writer->recording,
                                     .frame = finding->onset_frame,
                                     .onset_s = onset.at_s,
                                     .offset_s = (double)finding->offset_frame / writer->rate_hz,
                                     .time_s = onset.time_s});
    store_offer(writer->path.engine->store, transaction);
}

static void save_sensitivity(const struct recording_writer *writer,
                             const struct squeak_finding *finding, struct moment onset)
{
    struct transaction *transaction = transaction_create();
    transaction_add_sensitivity(
        transaction, &(struct sensitivity){writer->recording, onset.at_s,
                                           (double)finding->offset_frame / writer->rate_hz,
                                           finding->faintest_dbfs});
    store_offer(writer->path.engine->store, transaction);
}

bool recording_writer_take(struct recording_writer *writer, const struct squeak_finding *finding,
                           struct moment reached)
{
    const struct call_path *path = &writer->path;
    struct moment onset = moment_at(reached, (double)finding->onset_frame / writer->rate_hz);
    recording_writer_advance(writer, reached);
    switch (finding->kind) {
    case SQUEAK_ONSET:
        event_sink_publish(path->engine->sink, event_onset(&path->cage, finding, onset.at_s));
        break;
    case SQUEAK_SOUNDING:
        if (writer->triggers)
            cage_triggers_take_sounding(writer->triggers, finding, reached);
        break;
    case SQUEAK_RETRACT:
        event_sink_publish(path->engine->sink, event_retract(&path->cage, finding->id));
        if (writer->triggers)
            cage_triggers_take_retract(writer->triggers, finding->id);
        break;
    case SQUEAK_CALL:
        return save_call(writer, finding, onset, reached);
    case SQUEAK_INTERFERENCE:
        call_path_mark_interference(path, writer->recording, onset.at_s, transaction_create());
        break;
    case SQUEAK_OVERHEARD:
        save_overheard(writer, finding, onset);
        break;
    case SQUEAK_INAUDIBLE:
        writer->is_audible = false;
        listening_time_stop(writer->listening, onset,
                            strcmp(finding->reason, SKIPPED_REASON) ? finding->reason
                                                                    : writer->skip_reason);
        break;
    case SQUEAK_AUDIBLE:
        writer->is_audible = true;
        if (onset.at_s >= writer->can_listen_from.at_s)
            writer->can_listen_from = onset;
        recording_writer_advance(writer, reached);
        break;
    case SQUEAK_PULSE:
        save_pulse(writer, finding, onset);
        break;
    case SQUEAK_SENSITIVITY:
        save_sensitivity(writer, finding, onset);
        break;
    }
    return false;
}
