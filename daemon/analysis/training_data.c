#include "daemon/analysis/training_data.h"

#include "core/listen/detector.h"
#include "core/memory.h"
#include "core/numbers.h"
#include "daemon/analysis/ignored_events.h"

#include <stdlib.h>

enum {
    BLOCK_FRAMES = 8192,
    MAX_HOURS = 5,
};
/* The detector needs to have heard the background, and the bird, as it would have in a whole run.
 */
static const double min_lead_s = 3;
static const double tail_s = 0.2;

/* Hears one lesson. A second detector draws the true calls that have a type. */
struct hearing {
    struct training_data *data;
    uint32_t rate_hz;
    uint64_t first_frame;
    struct lesson lesson;
    struct detector *detector, *describer;
    struct segment *segments;
    const char **types; /* of those */
    size_t n_described;
};

static double time_of_s(const struct hearing *hearing, uint64_t frame)
{
    return (double)(hearing->first_frame + frame) / hearing->rate_hz;
}

static void on_step(void *user, struct cues cues)
{
    lesson_add_step(&((struct hearing *)user)->lesson, cues);
}

static void on_found(void *user, struct squeak_call *call)
{
    struct hearing *hearing = user;
    struct interval interval = {time_of_s(hearing, call->onset_frame),
                                time_of_s(hearing, call->offset_frame)};
    if (lesson_covers(&hearing->lesson, interval))
        intervals_add(&hearing->lesson.found, interval);
    call_destroy(call);
}

static void on_interference(void *user, uint64_t onset_frame)
{
    struct hearing *hearing = user;
    struct intervals *found = &hearing->lesson.found;
    for (size_t i = found->n; i--;)
        if (found->items[i].onset_s == time_of_s(hearing, onset_frame)) {
            memmove(found->items + i, found->items + i + 1,
                    (--found->n - i) * sizeof *found->items);
            return;
        }
}

static void on_described(void *user, struct squeak_call *call)
{
    struct hearing *hearing = user;
    struct training_data *data = hearing->data;
    const char *type = hearing->types[hearing->n_described++];
    if (type[0] && data->typed_calls.n < MAX_TYPED_CALLS && data->types.n <= MAX_TYPES) {
        struct training_call *typed = NEW(struct training_call);
        *typed = (struct training_call){.match.label = 1 + vocabulary_index(&data->types, type),
                                        .patch = call->patch};
        training_set_add(&data->typed_calls, typed);
    }
    call_destroy(call);
}

static void begin_describing(struct hearing *hearing, const struct detector_config *config,
                             const struct known_stretch *stretch)
{
    hearing->segments = NEW_ARRAY(struct segment, stretch->n_calls);
    hearing->types = NEW_ARRAY(const char *, stretch->n_calls);
    struct intervals *calls = &hearing->lesson.calls;
    bool has_types = false;
    for (const struct annotation *call = stretch->calls; call < stretch->calls + stretch->n_calls;
         call++) {
        struct interval interval = {call->onset_s, call->offset_s};
        if (!lesson_covers(&hearing->lesson, interval))
            continue;
        hearing->segments[calls->n] = segment_of(interval, hearing->rate_hz, hearing->first_frame);
        hearing->types[calls->n] = annotation_name(call);
        has_types |= annotation_name(call)[0];
        intervals_add(calls, interval);
    }
    if (!has_types)
        return;
    hearing->describer = detector_create(
        config, hearing->rate_hz,
        (struct detector_listener){.onset = ignore_frame, .call = on_described, .user = hearing});
    detector_use_segments(hearing->describer, hearing->segments, calls->n);
}

static void begin_hearing(struct hearing *hearing, const struct detector_config *config,
                          const struct known_stretch *stretch)
{
    hearing->detector = detector_create(config, hearing->rate_hz,
                                        (struct detector_listener){.onset = ignore_frame,
                                                                   .retract = ignore_retract,
                                                                   .call = on_found,
                                                                   .interference = on_interference,
                                                                   .masked = ignore_masking,
                                                                   .step = on_step,
                                                                   .user = hearing});
    const struct spectrogram *spectrogram = detector_spectrogram(hearing->detector);
    hearing->lesson = (struct lesson){
        .origin_s = time_of_s(hearing, spectrogram_frame_of(spectrogram, 0)),
        .step_s = (double)(step_columns(spectrogram) * spectrogram->hop_frames) / hearing->rate_hz,
        .known = {fmax(stretch->interval.onset_s, time_of_s(hearing, 0)),
                  stretch->interval.offset_s}};
    begin_describing(hearing, config, stretch);
}

/* The audio may have broken off before the end of the stretch. */
static void end_hearing(struct hearing *hearing, uint64_t n_frames)
{
    detector_finish(hearing->detector, 0);
    if (hearing->describer)
        detector_finish(hearing->describer, n_frames);
    detector_destroy(hearing->detector);
    detector_destroy(hearing->describer);
    free(hearing->segments);
    free(hearing->types);

    struct lesson *lesson = &hearing->lesson;
    lesson_finish(lesson);
    lesson->known.offset_s = fmin(lesson->known.offset_s, time_of_s(hearing, n_frames));
    while (lesson->calls.n &&
           lesson->calls.items[lesson->calls.n - 1].onset_s >= lesson->known.offset_s)
        lesson->calls.n--;
    struct training_data *data = hearing->data;
    data->n_calls += lesson->calls.n;
    data->known_s += fmax(0, lesson->known.offset_s - lesson->known.onset_s);
    RESERVE(data->lessons, data->capacity, data->n_lessons + 1);
    data->lessons[data->n_lessons++] = *lesson;
}

static bool check_stretch(const struct training_data *data, const struct detector_config *config,
                          const struct known_stretch *stretch, struct error *error)
{
    for (const struct annotation *call = stretch->calls; call < stretch->calls + stretch->n_calls;
         call++)
        if (1e3 * (call->offset_s - call->onset_s) > config->max_duration_ms)
            return error_set(error,
                             "the call at %g s lasts longer than detection.max_duration_ms (%g); "
                             "set that higher, here and wherever the model is used",
                             call->onset_s, config->max_duration_ms);
    if (data->known_s + stretch->interval.offset_s - stretch->interval.onset_s > 3600 * MAX_HOURS)
        return error_set(
            error, "that makes over %d hours to train on, and a few minutes are enough", MAX_HOURS);
    return detector_fits_rate(config, stretch->rate_hz, error);
}

bool training_data_add(struct training_data *data, const struct detector_config *config,
                       const struct known_stretch *stretch, struct error *error)
{
    if (!check_stretch(data, config, stretch, error))
        return false;
    double lead_s = fmax(min_lead_s, 2 * config->max_duration_ms / 1e3);
    uint64_t frame = (uint64_t)(fmax(0, stretch->interval.onset_s - lead_s) * stretch->rate_hz);
    uint64_t end_frame =
        (uint64_t)((stretch->interval.offset_s + config->max_duration_ms / 1e3 + tail_s) *
                   stretch->rate_hz);
    float samples[BLOCK_FRAMES];
    for (size_t count = track_read(stretch->track, &frame, end_frame, samples, BLOCK_FRAMES);
         count;) {
        struct hearing hearing = {.data = data, .rate_hz = stretch->rate_hz, .first_frame = frame};
        begin_hearing(&hearing, config, stretch);
        uint64_t next_frame = frame;
        for (; count && frame == next_frame;
             count = track_read(stretch->track, &frame, end_frame, samples, BLOCK_FRAMES)) {
            detector_push(hearing.detector, samples, count);
            if (hearing.describer)
                detector_push(hearing.describer, samples, count);
            next_frame = frame += count;
        }
        end_hearing(&hearing, next_frame - hearing.first_frame);
    }
    return true;
}

void training_data_free(struct training_data *data)
{
    for (size_t i = 0; i < data->n_lessons; i++)
        lesson_free(&data->lessons[i]);
    free(data->lessons);
    vocabulary_free(&data->types);
    training_set_free(&data->typed_calls);
}
