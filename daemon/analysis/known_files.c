#include "daemon/analysis/known_files.h"

#include "core/vocabulary.h"

#include <stdlib.h>

struct matching {
    const struct sheet *sheet;
    const struct stored_recordings *earlier;
    char **real_paths;   /* of those recordings; NULL where the file is gone */
    const char **takers; /* for each of them, the path of the file that it has been found in */
    struct known_file *known;
};

static bool are_other_animals(const char *keys, const char *other_keys)
{
    char *a = sheet_animal_of(keys);
    char *b = sheet_animal_of(other_keys);
    bool differ = a[0] && b[0] && strcmp(a, b) != 0;
    free(a);
    free(b);
    return differ;
}

static const char *keys_of(const struct matching *self, size_t file, int channel)
{
    return sheet_row_for(self->sheet, file, channel).metadata;
}

/* How sure it is that a file with this recording's audio is its very file, and not a copy. */
enum fit {
    FIT_NONE,
    FIT_IS_GONE,
    FIT_NAME,
    FIT_PLACE,
};

static enum fit fit_of(const struct matching *self, size_t file, const char *real_path,
                       size_t index)
{
    const struct stored_recording *recording = &self->earlier->items[index];
    const char *own_path = self->real_paths[index];
    if (own_path && real_path && strcmp(own_path, real_path) == 0)
        return FIT_PLACE;
    bool is_taken = own_path || self->takers[index];
    if (is_taken && are_other_animals(keys_of(self, file, recording->channel), recording->metadata))
        return FIT_NONE;
    if (strcmp(basename(recording->path), basename(self->known[file].candidate.path)) == 0)
        return FIT_NAME;
    return is_taken ? FIT_NONE : FIT_IS_GONE;
}

/* Takes all the recordings of the file that this one is of. */
static void take_recordings(struct matching *self, struct known_file *known, size_t index)
{
    const struct stored_recording *items = self->earlier->items;
    known->repeats = self->takers[index];
    size_t capacity = 0;
    for (size_t i = 0; !known->repeats && i < self->earlier->n; i++) {
        if (items[i].fingerprint != items[index].fingerprint ||
            strcmp(items[i].path, items[index].path) != 0 ||
            !candidate_has_audio_of(&known->candidate, &items[i]))
            continue;
        known->recordings = memory_reserve((void *)known->recordings, &capacity,
                                           known->n_recordings + 1, sizeof(void *));
        known->recordings[known->n_recordings++] = &items[i];
        self->takers[i] = known->candidate.path;
    }
}

static void match_with_earlier(struct matching *self, size_t file)
{
    struct known_file *known = &self->known[file];
    char *real_path = self->earlier->n ? realpath(known->candidate.path, NULL) : NULL;
    enum fit best = FIT_NONE;
    size_t chosen = 0;
    /* An unchanged file is known without being opened, so its stamp is looked for first. */
    for (size_t i = 0; i < self->earlier->n; i++)
        if (strcmp(self->earlier->items[i].stamp, known->candidate.stamp.text) == 0)
            candidate_has_audio_of(&known->candidate, &self->earlier->items[i]);
    for (size_t i = 0; i < self->earlier->n; i++) {
        const struct stored_recording *recording = &self->earlier->items[i];
        if (!candidate_has_audio_of(&known->candidate, recording)) {
            known->has_replaced_another |= known->candidate.fingerprint && real_path &&
                                           self->real_paths[i] &&
                                           strcmp(self->real_paths[i], real_path) == 0;
            continue;
        }
        enum fit fit = fit_of(self, file, real_path, i);
        chosen = fit > best ? i : chosen;
        best = fit > best ? fit : best;
        known->is_copy_of = recording->source;
    }
    free(real_path);
    if (best == FIT_NONE)
        return;
    known->is_copy_of = NULL;
    known->has_replaced_another = false;
    take_recordings(self, known, chosen);
}

/* Only files of one name are compared here, before they are read. `previous` has, for each file,
 * the one before it that has its name, plus 1. */
static void match_with_others(struct matching *self, size_t file, const size_t *previous)
{
    struct known_file *known = &self->known[file];
    for (size_t link = previous[file]; link && !known->repeats; link = previous[link - 1]) {
        struct known_file *other = &self->known[link - 1];
        if (!other->repeats && candidates_have_same_audio(&known->candidate, &other->candidate) &&
            !are_other_animals(keys_of(self, file, 1), keys_of(self, link - 1, 1)))
            known->repeats = other->candidate.path;
    }
}

static size_t *link_by_name(const struct paths *files)
{
    size_t *previous = NEW_ARRAY(size_t, files->n);
    size_t *latest = NEW_ARRAY(size_t, files->n);
    struct vocabulary names = {0};
    for (size_t i = 0; i < files->n; i++) {
        int name = vocabulary_index(&names, basename(files->items[i]));
        previous[i] = latest[name];
        latest[name] = i + 1;
    }
    vocabulary_free(&names);
    free(latest);
    return previous;
}

struct known_file *known_files_find(const struct paths *files, const struct sheet *sheet,
                                    const struct stored_recordings *earlier)
{
    struct matching self = {.sheet = sheet,
                            .earlier = earlier,
                            .real_paths = NEW_ARRAY(char *, earlier->n),
                            .takers = NEW_ARRAY(const char *, earlier->n),
                            .known = NEW_ARRAY(struct known_file, files->n)};
    for (size_t i = 0; i < earlier->n; i++)
        self.real_paths[i] = realpath(earlier->items[i].path, NULL);
    size_t *previous = link_by_name(files);
    for (size_t i = 0; i < files->n; i++) {
        self.known[i].candidate = candidate_at(files->items[i]);
        match_with_earlier(&self, i);
        if (!self.known[i].n_recordings)
            match_with_others(&self, i, previous);
    }
    free(previous);
    for (size_t i = 0; i < earlier->n; i++)
        free(self.real_paths[i]);
    free((void *)self.real_paths);
    free((void *)self.takers);
    return self.known;
}

void known_files_free(struct known_file *known, size_t n_files)
{
    for (size_t i = 0; known && i < n_files; i++)
        free((void *)known[i].recordings);
    free(known);
}

const struct stored_recording *known_file_recording(const struct known_file *known, int channel)
{
    for (size_t i = 0; i < known->n_recordings; i++)
        if (channel_set_has(known->recordings[i]->channels, channel))
            return known->recordings[i];
    return NULL;
}
