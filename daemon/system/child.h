/* Runs one of squeakd's own commands as a child process, for a job of the daemon's. The child is
 * as nice as can be, and is the first to go if memory runs out, so it never holds up listening.
 * The commands can be killed at any moment without loss, and that is how they are cancelled. */
#pragma once
#include "core/error.h"
#include "daemon/system/progress.h"

struct child_plan {
    char *const *arguments; /* These begin with the command's name, and end with NULL. */
    struct progress *progress;
    /* The child is stopped if the disk of this folder gets down to the reserve. */
    const char *folder;
    double reserve_mb;
    /* These are told each line of output that is JSON, and each warning. Either may be NULL. */
    void (*take_json)(void *user, const char *line);
    void (*take_warning)(void *user, const char *text);
    void *user;
};

enum child_outcome {
    CHILD_SUCCEEDED,
    CHILD_FAILED,
    CHILD_WAS_CALLED_WRONGLY,
};

/* Waits for it. The error is the child's own. */
enum child_outcome child_run(const struct child_plan *plan, struct error *error);

/* The rest is the child's side. This comes first in any process, and does nothing in others. */
void child_take_role(void);
/* Tells the parent how far the work has got. Returns false if there is no such parent. */
bool child_tell_progress(const struct progress *progress);
