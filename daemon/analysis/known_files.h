/* What a result has already, for a run that adds to it. */
#pragma once
#include "daemon/store/stretches.h"

enum acquaintance {
    FILE_IS_NEW,
    FILE_IS_KNOWN,
    FILE_HAS_CHANGED, /* other audio was analysed under this path */
};

/* A file is known by its audio and its name, wherever it lies. */
enum acquaintance file_acquaintance(const struct stored_recordings *known, const char *path);

/* Of the same audio and channel; or NULL. */
const struct stored_recording *recording_counterpart(const struct stored_recordings *all,
                                                     const struct stored_recording *recording);
