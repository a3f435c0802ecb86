/* When a sound file began. */
#pragma once
#include "daemon/audio/riff.h"

#include <sndfile.h>

/* As the store has them. Copying changes a file's time of modification, so the last is a guess. */
#define START_FROM_SHEET "sheet"
#define START_FROM_METADATA "metadata"
#define START_FROM_NAME "name"
#define START_FROM_MODIFIED "modified"

struct start_time {
    double time_s;
    const char *from; /* one of those; NULL if it is not known */
    /* The recorder noted more than the name tells, but that note is gone or cannot be read. So the
     * time has been taken for local, though the recorder may have kept another zone. */
    bool has_lost_zone;
};

/* Returns the constant above that equals this text, and the guess for any other. */
const char *start_from_named(const char *text);

/* From the first that tells it: the recorder's metadata, an AudioMoth's comment, Broadcast WAV,
 * and the file's name. */
struct start_time start_time_find(SNDFILE *handle, int header_rate_hz, const char *path,
                                  const struct riff_facts *facts);
