/* How far a long piece of work has got, and whether it is still wanted. Any thread may look. */
#pragma once
#include <stdatomic.h>
#include <stdint.h>

#define STAGE_COPYING "copying"
#define STAGE_READING "reading"
#define STAGE_LEARNING "learning"
#define STAGE_TRAINING "training"
#define STAGE_LABELLING "labelling"
#define STAGE_WRITING "writing"

/* Returns the one of those that has this text, which may be NULL; or NULL. */
const char *progress_stage_named(const char *name);

/* Starts as all zeros, but for any listener. */
struct progress {
    _Atomic uint64_t done, total; /* of the stage, in the work's own unit */
    const char *_Atomic stage;    /* never freed; NULL if the work has no stages */
    atomic_bool is_cancelled;
    /* Called on the working thread after each advance. May be NULL. */
    void (*advanced)(struct progress *progress);
};

static inline void progress_begin_stage(struct progress *progress, const char *stage,
                                        uint64_t total)
{
    progress->done = 0;
    progress->total = total;
    progress->stage = stage;
    if (progress->advanced)
        progress->advanced(progress);
}

static inline void progress_advance(struct progress *progress, uint64_t amount)
{
    progress->done += amount;
    if (progress->advanced)
        progress->advanced(progress);
}
