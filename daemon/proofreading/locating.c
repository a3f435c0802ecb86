#include "daemon/proofreading/locating.h"

#include "core/numbers.h"
#include "daemon/audio/audio_hash.h"
#include "daemon/proofreading/recording_audio.h"
#include "daemon/system/files.h"

#include <stdlib.h>
#include <string.h>

static bool is_at(const struct stored_recording *recording, const char *path)
{
    struct sound_file *file = recording_open_file(recording, path);
    bool is_there = file;
    sound_file_close(file);
    return is_there;
}

/* Of the folders and the name that the two paths end with. */
static size_t shared_ending_length(const char *a, const char *b)
{
    size_t shared = 0;
    size_t a_length = strlen(a);
    size_t b_length = strlen(b);
    for (size_t n = 1; n <= size_min(a_length, b_length) && a[a_length - n] == b[b_length - n]; n++)
        shared = a[a_length - n] == '/' ? n : shared;
    return shared;
}

/* Where another file is if it has moved as `from` has to `to`; or NULL. The caller frees it. */
static char *moved_alike(const char *other, const char *from, const char *to)
{
    if (strcmp(other, from) == 0)
        return memory_text(to);
    size_t shared = shared_ending_length(from, to);
    size_t n_old = shared ? strlen(from) - shared : 0;
    int n_new = (int)(shared ? strlen(to) - shared : (size_t)(basename(to) - to));
    return strncmp(other, from, n_old) == 0 && !file_exists(other)
               ? memory_format("%.*s%s", n_new, to, shared ? other + n_old : basename(other))
               : NULL;
}

size_t locate_recordings(struct database *database, const struct stored_recording *recording,
                         const char *path, struct transaction *transaction)
{
    if (!recording->path)
        return 0;
    char *found = is_at(recording, path)
                      ? memory_text(path)
                      : memory_format("%s%s%s", path, path[strlen(path) - 1] == '/' ? "" : "/",
                                      basename(recording->path));
    struct stored_recordings all = is_at(recording, found)
                                       ? stored_recordings(database, NULL, 0, INT64_MAX)
                                       : (struct stored_recordings){0};
    size_t count = 0;
    for (size_t i = 0; i < all.n; i++) {
        /* A daemon's store may have recordings of microphones too. */
        const char *other = all.items[i].path;
        char *guess = other ? moved_alike(other, recording->path, found) : NULL;
        if (guess && is_at(&all.items[i], guess)) {
            transaction_set_path(transaction, all.items[i].id, guess, file_stamp_of(guess).text);
            count++;
        }
        free(guess);
    }
    stored_recordings_free(&all);
    free(found);
    return count;
}
