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

enum acquaintance file_acquaintance(const struct stored_recordings *known, const char *path)
{
    struct sound_file *file = sound_file_open(path, 0, &(struct error){0});
    if (!file)
        return FILE_IS_NEW; /* reading it will say what is wrong */
    uint64_t fingerprint = sound_file_fingerprint(file, path);
    sound_file_close(file);
    const char *twin = NULL;
    for (size_t i = 0; i < known->n; i++) {
        if (is_same_file(&known->items[i], path, fingerprint))
            return FILE_IS_KNOWN;
        twin = known->items[i].fingerprint == fingerprint ? known->items[i].source : twin;
    }
    for (size_t i = 0; i < known->n; i++)
        if (lies_at(&known->items[i], path))
            return known->items[i].fingerprint ? FILE_HAS_CHANGED : FILE_IS_KNOWN;
    if (twin)
        log_warning("%s is added, but seems to be a copy of %s", path, twin);
    return FILE_IS_NEW;
}

const struct stored_recording *recording_counterpart(const struct stored_recordings *all,
                                                     const struct stored_recording *recording)
{
    const struct stored_recording *renamed = NULL;
    for (size_t i = 0; i < all->n; i++) {
        const struct stored_recording *other = &all->items[i];
        if (other->channel != recording->channel || other->rate_hz != recording->rate_hz)
            continue;
        if (is_same_file(other, recording->source, recording->fingerprint) ||
            (!recording->fingerprint && lies_at(recording, other->path)))
            return other;
        renamed = other->fingerprint == recording->fingerprint ? other : renamed;
    }
    return renamed;
}
