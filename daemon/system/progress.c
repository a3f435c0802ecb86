#include "daemon/system/progress.h"

#include "core/memory.h"

#include <string.h>

const char *progress_stage_named(const char *name)
{
    static const char *const stages[] = {STAGE_COPYING,  STAGE_READING,   STAGE_LEARNING,
                                         STAGE_TRAINING, STAGE_LABELLING, STAGE_WRITING};
    for (size_t i = 0; name && i < COUNT_OF(stages); i++)
        if (strcmp(name, stages[i]) == 0)
            return stages[i];
    return NULL;
}
