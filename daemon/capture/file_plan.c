#include "daemon/capture/file_plan.h"

#include "daemon/capture/recording_writer.h"
#include "daemon/system/log.h"
#include "proto/provenance.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* Only files of pure silence share their audio with more, and those are a gap either way. */
    MAX_COMPARED = 8,
};
static const double same_start_s = 0.001;

bool file_fits_cage(const struct sound_file *file, const struct cage_config *cage,
                    struct error *error)
{
    int highest = channel_set_highest(cage_config_used_channels(cage));
    if (cage->source.rate_hz && (uint32_t)cage->source.rate_hz != file->rate_hz)
        return error_set(error, "it has %u Hz, but rate_hz is %d", file->rate_hz,
                         cage->source.rate_hz);
    if (highest > file->channels)
        return error_set(error, "it has no channel %d, but only %d", highest, file->channels);
    return detector_fits_rate(&cage->detector, file->rate_hz, error) ||
           error_prefix(error, "preset %s", preset_names[cage->preset]);
}

struct planning {
    const struct call_path *path;
    const struct cage_config *config;
    const struct folder_listing *listing;
    const struct file_content *content;
    struct database *database;
    struct transaction *transaction;
    struct recording row;
};

enum kinship {
    KIN_NONE,
    KIN_SAME,   /* It has that recording's audio. */
    KIN_GROWN,  /* It has that audio and more. */
    KIN_EDITED, /* It is that recording's file, with other audio. */
};

static enum kinship kinship_of(const struct planning *self, const struct taken_file *taken)
{
    const struct recording *row = &self->row;
    bool has_place = strcmp(taken->path, row->path) == 0;
    bool has_start = fabs(taken->start_time_s - row->start_time_s) < same_start_s;
    if (strcmp(taken->hash, self->content->hash) == 0)
        return has_start || strcmp(basename(taken->path), basename(row->path)) == 0 ||
                       !folder_listing_has(self->listing, taken->path)
                   ? KIN_SAME
                   : KIN_NONE;
    /* A preallocated file that was taken while it held only zeros has no head to go by. */
    bool has_head =
        taken->filled_frames ? taken->head == self->content->head : has_place && has_start;
    if (has_head && (has_place || has_start))
        return self->content->filled_frames > taken->filled_frames ? KIN_GROWN : KIN_EDITED;
    /* A recorder may use a name again, but then the start is another. */
    return has_place && has_start ? KIN_EDITED : KIN_NONE;
}

static enum kinship find_kin(const struct planning *self, struct taken_file *taken)
{
    for (size_t i = 0; i < MAX_COMPARED; i++) {
        *taken = stored_taken_file(self->database, self->config->name, self->row.path,
                                   self->content, self->row.start_time_s, i);
        if (!taken->recording)
            break;
        enum kinship kinship = kinship_of(self, taken);
        if (kinship != KIN_NONE)
            return kinship;
        taken_file_free(taken);
    }
    return KIN_NONE;
}

static struct resumption *begin_recording(const struct planning *self, struct moment from)
{
    uint64_t id =
        recording_writer_add(self->path, self->config, self->row, false, self->transaction);
    transaction_add_taken_file(self->transaction, id, self->content, self->config->sync, from.at_s);
    return resumption_create(self->path->engine->store, id, self->row.rate_hz, from);
}

static bool has_same_settings(const struct planning *self, const struct taken_file *taken)
{
    char *settings = provenance_json(self->path->engine->config, self->config, false);
    bool is_same = strcmp(settings, taken->settings) == 0;
    free(settings);
    return is_same;
}

/* A recording has one set of settings, so under others the rest of the file is a new one. */
static struct resumption *resume_recording(struct planning *self, const struct taken_file *taken)
{
    self->row.start_time_s = taken->start_time_s;
    self->row.start_from = start_from_named(taken->start_from);
    struct resumption *resumption =
        resumption_create(self->path->engine->store, taken->recording, self->row.rate_hz,
                          (struct moment){taken->from_s, taken->start_time_s + taken->from_s});
    resumption_load(resumption, self->database);
    bool goes_on = has_same_settings(self, taken);
    transaction_set_file_done(self->transaction, taken->recording, !goes_on);
    if (goes_on)
        return resumption;
    struct moment from = resumption_cut_off(resumption, self->transaction);
    resumption_destroy(resumption);
    return begin_recording(self, from);
}

static struct resumption *plan_for_kin(struct planning *self, const struct taken_file *taken,
                                       enum kinship kinship)
{
    const char *path = self->row.path;
    if (kinship == KIN_EDITED) {
        log_warning("cage %s: %s has been changed since it was taken, and is not taken again",
                    self->config->name, path);
        return NULL;
    }
    bool is_copy = kinship == KIN_SAME && strcmp(taken->path, path) != 0 &&
                   folder_listing_has(self->listing, taken->path);
    if (is_copy)
        log_info("cage %s: %s is a copy of %s, and counts once", self->config->name, path,
                 taken->path);
    else
        transaction_update_taken_file(self->transaction, taken, &self->row, self->content);
    return kinship == KIN_GROWN || !taken->is_done ? resume_recording(self, taken) : NULL;
}

struct cage_file file_plan_make(const struct cage *cage, const struct folder_listing *listing,
                                const struct file_version *version,
                                const struct file_survey *survey, struct database *database,
                                struct transaction *transaction)
{
    const struct sound_file *file = survey->file;
    const struct cage_config *config = cage_config(cage);
    struct planning self = {cage_call_path(cage),
                            config,
                            listing,
                            &survey->content,
                            database,
                            transaction,
                            sound_file_describe(file, version->path)};
    self.row.cage = config->name;
    self.row.channels = config->channels;
    self.row.fingerprint = survey->fingerprint;
    self.row.length_s = (double)survey->n_frames / file->rate_hz;

    struct taken_file taken;
    enum kinship kinship = find_kin(&self, &taken);
    struct resumption *resumption =
        kinship == KIN_NONE ? begin_recording(&self, (struct moment){0, self.row.start_time_s})
                            : plan_for_kin(&self, &taken, kinship);
    transaction_note_file_version(transaction, config->name, version,
                                  resumption ? resumption_stretch(resumption)->recording
                                             : taken.recording);
    taken_file_free(&taken);
    free((void *)self.row.path);
    free((void *)self.row.skips);
    self.row.path = self.row.skips = NULL;
    return (struct cage_file){self.row, file->channels, file->has_headroom, resumption};
}
