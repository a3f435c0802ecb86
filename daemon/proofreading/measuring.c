#include "daemon/proofreading/measuring.h"

#include "core/detect/given_segments.h"
#include "core/numbers.h"
#include "daemon/audio/clips.h"
#include "daemon/capture/cage_input.h"
#include "daemon/proofreading/recording_audio.h"
#include "daemon/store/calls.h"

#include "daemon/system/log.h"

#include <stdlib.h>

enum {
    BLOCK_FRAMES = 8192,
};
/* So much audio around the calls is read for the noise floor. Calls that are nearer share a pass.
 */
static const double lead_s = 3;
static const double tail_s = 1;

struct measuring {
    struct engine *engine;
    struct database *database;
    struct recording_audio audio;
    struct live_dictionary *dictionary; /* may be NULL */
    struct call_state *const *next;
    struct transaction *transaction;
};

static bool take_finding(void *user, const struct squeak_finding *finding, struct moment reached)
{
    (void)reached;
    if (finding->kind != SQUEAK_CALL)
        return false;
    struct measuring *self = user;
    const struct squeak_call *call = finding->call;
    const struct stored_recording *recording = self->audio.recording;
    struct call_state *drawn = *self->next++;
    drawn->call = finding->id;
    struct call_row row = {
        .id = drawn->call,
        .recording = recording->id,
        .cage = recording->cage,
        .onset_s = drawn->interval.onset_s,
        .offset_s = drawn->interval.offset_s,
        .time_s = stored_time_at_s(self->database, recording->id, drawn->interval.onset_s),
        .measures = call->measures,
        .contour_hz = call_pitches(call).pitch_hz,
        .n_contour = call_pitches(call).n_points,
        .contour_step_ms = call_pitches(call).step_ms,
        .has_no_event = true,
        .is_drawn = drawn->is_drawn};
    /* The listener has had only the drawn calls, and not those between them. */
    row.measures.values[MEASURE_INTERVAL_MS] = NAN;
    if (self->dictionary)
        row.labelling = live_dictionary_label(self->dictionary, &call->patch, 0);
    transaction_add_call(self->transaction, &row, &call->patch);
    return true;
}

/* The audio writer is not used, since its quota may not be the one that the folder was made with.
 */
static void write_clip(void *user, struct audio_chunk *chunk)
{
    const struct measuring *self = user;
    struct error error;
    const char *folder = store_folder(self->engine->store);
    if (!clip_has_room(folder, chunk->call, &error) || !clip_write(folder, chunk, &error))
        log_warning("a corrected call has no clip: %s", error.message);
    free(chunk);
}

/* Returns where the unbroken audio begins that holds this frame, or `first_frame` if that is later.
 */
static uint64_t unbroken_from(struct track *track, uint64_t first_frame, uint64_t frame)
{
    float samples[BLOCK_FRAMES];
    uint64_t at = first_frame;
    uint64_t expected = first_frame;
    for (size_t count; (count = track_read(track, &at, frame + 1, samples, BLOCK_FRAMES));
         expected = at += count)
        first_frame = at == expected ? first_frame : at;
    return expected > frame ? first_frame : frame;
}

/* Measures the next calls, as far as the audio is unbroken. */
static void measure_run(struct measuring *self, size_t n_calls)
{
    struct track *track = self->audio.track;
    uint32_t rate_hz = self->audio.recording->rate_hz;
    uint64_t onset_frame = (uint64_t)llround(self->next[0]->interval.onset_s * rate_hz);
    /* The columns fall where the detector had them, so that like bounds give like measures. */
    uint64_t hop_frames = spectrogram_hop_frames(&self->audio.cage.detector, rate_hz);
    uint64_t lead_frame = size_less(onset_frame, (uint64_t)(lead_s * rate_hz));
    uint64_t first_frame = unbroken_from(track, lead_frame - lead_frame % hop_frames, onset_frame);
    struct squeak_segment *segments = NEW_ARRAY(struct squeak_segment, n_calls);
    uint64_t end_frame = 0;
    for (size_t i = 0; i < n_calls; i++) {
        segments[i] = segment_of(self->next[i]->interval, rate_hz, first_frame);
        end_frame = size_max(end_frame,
                             first_frame + segments[i].offset_frame + (uint64_t)(tail_s * rate_hz));
    }
    struct listener_config config = listener_config_of_mono(&self->audio.cage.detector, rate_hz);
    config.cages[0].segments = segments;
    config.cages[0].n_segments = n_calls;
    config.ids = engine_sound_ids(self->engine);
    struct cage_input *input = cage_input_open(
        &config, first_frame, 0, (struct clip_options){&self->audio.audio, {write_clip, self}, ""},
        (struct finding_sink){take_finding, self});
    float samples[BLOCK_FRAMES];
    for (uint64_t frame = first_frame, expected = frame, count;
         (count = track_read(track, &frame, end_frame, samples, BLOCK_FRAMES)) && frame == expected;
         expected = frame += count)
        cage_input_push(input, &(struct frames){samples, 1, count, frame}, 0);
    cage_input_finish(input);
    cage_input_close(input);
    free(segments);
}

bool measure_calls(struct engine *engine, struct database *database,
                   const struct stored_recording *recording, struct live_dictionary *dictionary,
                   struct call_state *const *calls, size_t n_calls, struct transaction *transaction,
                   struct refusal *refusal)
{
    struct measuring self = {.engine = engine,
                             .database = database,
                             .dictionary = dictionary,
                             .next = calls,
                             .transaction = transaction};
    bool is_well =
        recording_audio_open(&self.audio, store_folder(engine->store), recording, refusal);
    self.audio.audio.continuous = false;
    while (is_well && self.next < calls + n_calls) {
        struct call_state *const *first = self.next;
        struct call_state *const *end = first + 1;
        while (end < calls + n_calls &&
               end[0]->interval.onset_s - end[-1]->interval.offset_s < 2 * lead_s + tail_s)
            end++;
        measure_run(&self, (size_t)(end - first));
        is_well = self.next > first || refuse(refusal, "no_audio", "there is no audio at %.3f s",
                                              first[0]->interval.onset_s);
    }
    recording_audio_close(&self.audio);
    return is_well;
}
