#include "daemon/proofreading/identity.h"

#include <string.h>

struct candidate candidate_at(const char *path)
{
    return (struct candidate){.path = path, .stamp = file_stamp_of(path)};
}

/* The fingerprint is from a few blocks of the audio. It tells most files apart at once, but proves
 * nothing: all files of one length that a noise gate has silenced there have the same. */
static uint64_t fingerprint_of(struct candidate *candidate)
{
    if (candidate->has_been_opened)
        return candidate->fingerprint;
    candidate->has_been_opened = true;
    struct sound_file *file =
        sound_file_reopen(candidate->path, candidate->expected_frames, &(struct error){""});
    candidate->fingerprint = file ? sound_file_fingerprint(file, candidate->path) : 0;
    candidate->n_frames = file ? file->n_frames : 0;
    sound_file_close(file);
    return candidate->fingerprint;
}

static const char *hash_of(struct candidate *candidate)
{
    if (!candidate->has_been_hashed)
        candidate->hash = audio_hash_of_file(candidate->path);
    candidate->has_been_hashed = true;
    return candidate->hash.text;
}

bool candidates_have_same_audio(struct candidate *a, struct candidate *b)
{
    return fingerprint_of(a) && fingerprint_of(a) == fingerprint_of(b) &&
           (strcmp(a->stamp.text, b->stamp.text) == 0 || strcmp(hash_of(a), hash_of(b)) == 0);
}

/* A recording that was stored without a hash is known by its name and its length. If its own file
 * is still there, that file's audio decides. */
static bool fits_without_hash(struct candidate *candidate, const struct stored_recording *recording)
{
    if (strcmp(basename(candidate->path), basename(recording->path)) != 0 ||
        (recording->has_length &&
         fabs((double)candidate->n_frames / recording->rate_hz - recording->length_s) >= 0.001))
        return false;
    struct candidate own = candidate_at(recording->path);
    return !own.stamp.text[0] || candidates_have_same_audio(candidate, &own);
}

bool candidate_has_audio_of(struct candidate *candidate, const struct stored_recording *recording)
{
    if (candidate->stamp.text[0] && strcmp(candidate->stamp.text, recording->stamp) == 0) {
        candidate->has_been_opened = candidate->has_been_hashed = true;
        candidate->fingerprint = recording->fingerprint;
        snprintf(candidate->hash.text, sizeof candidate->hash.text, "%s", recording->hash);
        return true;
    }
    if (!fingerprint_of(candidate) ||
        (recording->fingerprint && recording->fingerprint != candidate->fingerprint))
        return false;
    return recording->hash[0] ? strcmp(hash_of(candidate), recording->hash) == 0
                              : fits_without_hash(candidate, recording);
}
