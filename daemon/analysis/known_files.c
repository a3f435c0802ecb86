#include "daemon/analysis/known_files.h"

#include "daemon/audio/sound_file.h"
#include "daemon/system/files.h"
#include "daemon/system/log.h"

#include <stdlib.h>
#include <string.h>

/* Two files of digital silence have one fingerprint, and the first release kept none. */
static bool is_same_file(const struct stored_recording *recording, const char *source,
                         uint64_t fingerprint)
{
    return recording->fingerprint && fingerprint
               ? recording->fingerprint == fingerprint &&
                     strcmp(basename(recording->source), basename(source)) == 0
               : strcmp(recording->source, source) == 0;
}

/* For a recording that has no fingerprint, and whose path may be spelt in another way. */
static bool lies_at(const struct stored_recording *recording, const char *path)
{
    if (strcmp(basename(recording->path), basename(path)) != 0)
        return false;
    char *a = realpath(recording->path, NULL);
    char *b = realpath(path, NULL);
    bool is_same = a && b && strcmp(a, b) == 0;
    free(a);
    free(b);
    return is_same;
}

const struct stored_recording *known_recording(const struct stored_recordings *known,
                                               const char *path, int channel, bool *has_changed)
{
    *has_changed = false;
    struct sound_file *file = sound_file_open(path, 0, &(struct error){0});
    if (!file)
        return NULL; /* reading it will say what is wrong */
    uint64_t fingerprint = sound_file_fingerprint(file, path);
    sound_file_close(file);
    const struct stored_recording *twin = NULL;
    const struct stored_recording *replaced = NULL;
    for (const struct stored_recording *other = known->items; other < known->items + known->n;
         other++) {
        if (channel && !channel_set_has(other->channels, channel))
            continue;
        if (is_same_file(other, path, fingerprint) || (!other->fingerprint && lies_at(other, path)))
            return other;
        twin = other->fingerprint == fingerprint ? other : twin;
        replaced = lies_at(other, path) ? other : replaced;
    }
    if (twin && (!file_exists(twin->path) || twin == replaced))
        return twin;
    *has_changed = replaced;
    if (twin && !replaced)
        log_warning("%s is added, but seems to be a copy of %s", path, twin->source);
    return NULL;
}

const struct stored_recording *recording_counterpart(const struct stored_recordings *all,
                                                     const struct stored_recording *recording)
{
    const struct stored_recording *renamed = NULL;
    for (size_t i = 0; i < all->n; i++) {
        const struct stored_recording *other = &all->items[i];
        if (!channel_set_has(other->channels, recording->channel) ||
            other->rate_hz != recording->rate_hz)
            continue;
        if (is_same_file(other, recording->source, recording->fingerprint) ||
            (!recording->fingerprint && lies_at(recording, other->path)))
            return other;
        renamed = other->fingerprint == recording->fingerprint ? other : renamed;
    }
    return renamed;
}
