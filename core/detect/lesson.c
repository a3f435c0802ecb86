#include "core/detect/lesson.h"

#include "core/memory.h"

#include <stdlib.h>

static void add_sums(struct lesson *lesson, struct cues cues)
{
    RESERVE(lesson->sums, lesson->capacity, lesson->n_sums + 1);
    lesson->sums[lesson->n_sums] = lesson->n_sums
                                       ? cue_sums_add(lesson->sums[lesson->n_sums - 1], cues)
                                       : (struct cue_sums){0};
    lesson->n_sums++;
}

void lesson_add_step(struct lesson *lesson, struct cues cues)
{
    while (lesson->n_sums <= STEPS_BEFORE)
        add_sums(lesson, cues_of_quiet());
    add_sums(lesson, cues);
    lesson->n_steps++;
}

void lesson_finish(struct lesson *lesson)
{
    for (size_t i = 0; lesson->n_steps && i < STEPS_AFTER; i++)
        add_sums(lesson, cues_of_quiet());
}

void lesson_free(struct lesson *lesson)
{
    free(lesson->calls.items);
    free(lesson->found.items);
    free(lesson->sums);
}

bool lesson_covers(const struct lesson *lesson, struct interval call)
{
    double middle_s = (call.onset_s + call.offset_s) / 2;
    return middle_s >= lesson->known.onset_s && middle_s < lesson->known.offset_s;
}
