#include "daemon/analysis/training_data.h"

#include "core/detect/given_segments.h"
#include "core/listen/listener.h"
#include "core/memory.h"

#include <stdlib.h>

enum {
    BLOCK_FRAMES = 8192,
    MAX_HOURS = 5,
};
/* The detector needs to have heard the background, and the bird, as it would have in a whole run.
 */
static const double min_lead_s = 3;
static const double tail_s = 0.2;

/* Makes one lesson from unbroken audio. One listener searches it, and gives the features. A second
 * measures the true calls, if any of them has a type. */
struct lesson_maker {
    struct training_data *data;
    uint32_t rate_hz;
    uint64_t first_frame;
    struct lesson lesson;
    struct squeak_listener *searcher, *measurer;
    const char **types; /* The type of each true call. */
    size_t n_measured;
};

static double time_of_s(const struct lesson_maker *maker, uint64_t frame)
{
    return (double)(maker->first_frame + frame) / maker->rate_hz;
}

static void take_step(void *lesson, uint64_t step, const struct step_features *features)
{
    lesson_set_step(lesson, (size_t)step, features);
}

static void note_found(struct lesson_maker *maker, const struct squeak_finding *finding)
{
    struct intervals *found = &maker->lesson.found;
    struct interval interval = {time_of_s(maker, finding->onset_frame),
                                time_of_s(maker, finding->offset_frame)};
    if (finding->kind == SQUEAK_CALL && lesson_covers(&maker->lesson, interval))
        intervals_add(found, interval);
    for (size_t i = found->n; finding->kind == SQUEAK_INTERFERENCE && i--;)
        if (found->items[i].onset_s == interval.onset_s) {
            memmove(found->items + i, found->items + i + 1,
                    (--found->n - i) * sizeof *found->items);
            return;
        }
}

static void note_measured(struct lesson_maker *maker, const struct squeak_call *call)
{
    struct training_data *data = maker->data;
    const char *type = maker->types[maker->n_measured++];
    if (type[0] && data->typed_calls.n < MAX_TYPED_CALLS && data->types.n <= MAX_TYPES) {
        struct training_call *typed = NEW(struct training_call);
        *typed = (struct training_call){.match.label = 1 + vocabulary_index(&data->types, type),
                                        .patch = call->patch};
        training_set_add(&data->typed_calls, typed);
    }
}

static void take_findings(struct lesson_maker *maker)
{
    struct squeak_finding finding;
    while (squeak_next(maker->searcher, &finding) > 0)
        note_found(maker, &finding);
    while (maker->measurer && squeak_next(maker->measurer, &finding) > 0)
        if (finding.kind == SQUEAK_CALL)
            note_measured(maker, finding.call);
}

static void add_true_calls(struct lesson_maker *maker, struct listener_config config,
                           const struct known_stretch *stretch)
{
    struct squeak_segment *segments = NEW_ARRAY(struct squeak_segment, stretch->n_calls);
    maker->types = NEW_ARRAY(const char *, stretch->n_calls);
    struct intervals *calls = &maker->lesson.calls;
    bool has_types = false;
    for (const struct annotation *call = stretch->calls; call < stretch->calls + stretch->n_calls;
         call++) {
        struct interval interval = {call->onset_s, call->offset_s};
        if (!lesson_covers(&maker->lesson, interval))
            continue;
        segments[calls->n] = segment_of(interval, maker->rate_hz, maker->first_frame);
        maker->types[calls->n] = annotation_name(call);
        has_types |= annotation_name(call)[0];
        intervals_add(calls, interval);
    }
    config.cages[0].segments = segments;
    config.cages[0].n_segments = calls->n;
    maker->measurer = has_types ? listener_create(&config) : NULL;
    free(segments);
}

static void begin_lesson(struct lesson_maker *maker, const struct detector_config *detector,
                         const struct known_stretch *stretch)
{
    struct listener_config config = listener_config_of_mono(detector, maker->rate_hz);
    struct listener_config with_features = config;
    with_features.feature_sink = (struct feature_sink){take_step, &maker->lesson};
    maker->searcher = listener_create(&with_features);
    const struct spectrogram *spectrogram = listener_spectrogram(maker->searcher);
    maker->lesson =
        (struct lesson){.times = {time_of_s(maker, spectrogram_frame_of(spectrogram, 0)),
                                  (double)tick_columns(spectrogram) * spectrogram->hop_ms / 1e3},
                        .known = {fmax(stretch->interval.onset_s, time_of_s(maker, 0)),
                                  stretch->interval.offset_s}};
    add_true_calls(maker, config, stretch);
}

/* The audio may have broken off before the end of the stretch. */
static void end_lesson(struct lesson_maker *maker)
{
    double end_s = time_of_s(maker, listener_next_frame(maker->searcher));
    squeak_finish(maker->searcher);
    if (maker->measurer)
        squeak_finish(maker->measurer);
    take_findings(maker);
    squeak_destroy(maker->searcher);
    squeak_destroy(maker->measurer);
    free((void *)maker->types);

    struct lesson *lesson = &maker->lesson;
    lesson->known.offset_s = fmin(lesson->known.offset_s, end_s);
    while (lesson->calls.n &&
           lesson->calls.items[lesson->calls.n - 1].onset_s >= lesson->known.offset_s)
        lesson->calls.n--;
    struct training_data *data = maker->data;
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
        struct lesson_maker maker = {data, stretch->rate_hz, .first_frame = frame};
        begin_lesson(&maker, config, stretch);
        for (uint64_t next_frame = frame; count && frame == next_frame;
             count = track_read(stretch->track, &frame, end_frame, samples, BLOCK_FRAMES)) {
            squeak_push(maker.searcher, samples, count);
            if (maker.measurer)
                squeak_push(maker.measurer, samples, count);
            take_findings(&maker);
            next_frame = frame += count;
        }
        end_lesson(&maker);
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
