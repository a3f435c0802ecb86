/* What a result has already, for a run that adds to it. */
#pragma once
#include "daemon/store/stretches.h"

/* A file is known by its audio, and by its name unless the earlier one is gone. Returns its
 * recording of this channel, or for 0 of any; or NULL, and then whether other audio was analysed at
 * its path. */
const struct stored_recording *known_recording(const struct stored_recordings *known,
                                               const char *path, int channel, bool *has_changed);

/* Of the same audio and channel; or NULL. */
const struct stored_recording *recording_counterpart(const struct stored_recordings *all,
                                                     const struct stored_recording *recording);
