#include "core/detect/lesson.h"

#include "core/memory.h"

#include <stdlib.h>

void lesson_set_step(struct lesson *lesson, size_t step, const struct step_features *features)
{
    RESERVE(lesson->features, lesson->capacity, step + 1);
    while (lesson->n_steps <= step)
        lesson->features[lesson->n_steps++] = (struct step_features){0};
    lesson->features[step] = *features;
}

void lesson_free(struct lesson *lesson)
{
    free(lesson->calls.items);
    free(lesson->found.items);
    free(lesson->features);
}

struct step_features lesson_step(const struct lesson *lesson, int64_t step)
{
    return step >= 0 && step < (int64_t)lesson->n_steps ? lesson->features[step]
                                                        : (struct step_features){0};
}

int64_t lesson_step_at(const struct lesson *lesson, double time_s)
{
    return (int64_t)floor((time_s - lesson->times.origin_s) / lesson->times.tick_s / STEP_TICKS);
}

bool lesson_covers(const struct lesson *lesson, struct interval call)
{
    double middle_s = (call.onset_s + call.offset_s) / 2;
    return middle_s >= lesson->known.onset_s && middle_s < lesson->known.offset_s;
}
