#include "daemon/audio/result_clips.h"

#include "core/numbers.h"
#include "daemon/audio/clip_cutter.h"
#include "daemon/audio/clips.h"
#include "daemon/audio/fair_sample.h"
#include "daemon/store/store_file.h"
#include "daemon/system/files.h"
#include "daemon/system/log.h"
#include "proto/provenance.h"

#include <stdlib.h>
#include <unistd.h>

struct sampling {
    const char *folder;
    const struct audio_config *config;
    recording_opener *open_file;
    struct audio_losses *losses;
    struct database *database;
    struct fair_sample sample;
    size_t next_deleted;
};

/* One channel of a recording, with the settings that it was heard with. */
struct channel_calls {
    const struct stored_recording *recording;
    int channel;
    struct cage_config cage;
    struct audio_config audio;
    uint64_t margin_frames;
    struct call_frames *calls;
    size_t n;
};

typedef void channel_fn(struct sampling *self, struct channel_calls *own);

static void visit_channels(struct sampling *self, const struct stored_recordings *recordings,
                           channel_fn *visit)
{
    for (size_t i = 0; i < recordings->n; i++) {
        const struct stored_recording *recording = &recordings->items[i];
        struct channel_calls own = {.recording = recording};
        if (!recording->path ||
            !provenance_read_cage(recording->settings, &own.cage, &own.audio,
                                  &(struct error){""}) ||
            !own.audio.clips)
            continue;
        own.margin_frames = (uint64_t)(own.audio.margin_ms * recording->rate_hz / 1e3);
        while ((own.channel = channel_set_next(recording->channels, own.channel))) {
            own.calls = stored_call_frames(self->database, recording->id, own.channel, &own.n);
            if (own.n)
                visit(self, &own);
            free(own.calls);
        }
    }
}

static struct track *open_track(const struct sampling *self, const struct channel_calls *own)
{
    struct sound_file *file = self->open_file(own->recording, own->recording->path);
    if (file && own->channel <= file->channels)
        return track_of_file(file, own->channel);
    sound_file_close(file);
    return NULL;
}

/* A clip at the edge of a file is shorter than this. It is given the full size whether it has been
 * cut or not, so that the choice does not depend on which clips the run had room for. */
static void note_sizes(struct sampling *self, struct channel_calls *own)
{
    struct track *track = open_track(self, own);
    for (size_t i = 0; track && i < own->n; i++) {
        const struct call_frames *frames = &own->calls[i];
        struct sample_call *call = fair_sample_find(&self->sample, frames->call);
        size_t n_frames = size_less(frames->offset, frames->onset) + 2 * own->margin_frames;
        if (call)
            call->size_mb = larger(call->size_mb, (float)clip_size_mb(n_frames));
    }
    track_close(track);
}

/* Clips are deleted only as room is needed. An interrupted sampling thus leaves the quota full,
 * which makes the next run sample again. */
static void write_clip(void *user, struct audio_chunk *chunk)
{
    struct sampling *self = user;
    double size_mb = clip_size_mb(chunk->n_frames);
    double wanted_mb = self->config->quota_mb - size_mb;
    fair_sample_delete(&self->sample, self->folder, self->database, wanted_mb, &self->next_deleted);
    struct error error = {"the disk is down to audio.reserve_mb"};
    if (self->sample.clips_mb > wanted_mb || !clip_has_room(self->folder, chunk->call, &error)) {
        /* Examples alone fill the quota, or a user's file has the clip's name. */
    } else if (folder_free_mb(self->folder) >= self->config->reserve_mb &&
               clip_write(self->folder, chunk, &error)) {
        self->sample.clips_mb += size_mb;
        fair_sample_find(&self->sample, chunk->call)->has_clip = true;
    } else if (!self->losses->n_unwritten++) {
        log_warning("audio is not being kept: %s", error.message);
    }
    free(chunk);
}

static void cut_missing(struct sampling *self, struct channel_calls *own)
{
    size_t n_missing = 0;
    for (size_t i = 0; i < own->n; i++) {
        const struct sample_call *call = fair_sample_find(&self->sample, own->calls[i].call);
        if (call && call->is_kept && !call->has_clip)
            own->calls[n_missing++] = own->calls[i];
    }
    struct track *track = n_missing ? open_track(self, own) : NULL;
    if (track)
        clips_cut(track, own->recording->rate_hz, own->cage.detector,
                  (struct clip_options){&own->audio, {write_clip, self}, ""}, own->calls,
                  n_missing);
    track_close(track);
}

static bool draw_sample(struct sampling *self, struct error *error)
{
    struct fair_sample *sample = &self->sample;
    fair_sample_list_clips(sample, self->folder, self->database);
    if (!fair_sample_read_strata(sample, self->database, SIZE_MAX, error))
        return false;
    struct stored_recordings recordings = stored_recordings(self->database, NULL, 0, INT64_MAX);
    visit_channels(self, &recordings, note_sizes);
    fair_sample_choose(sample, self->config->quota_mb, 0);
    visit_channels(self, &recordings, cut_missing);
    stored_recordings_free(&recordings);
    fair_sample_delete(sample, self->folder, self->database, 0, &self->next_deleted);
    self->losses->n_over_quota = 0;
    for (size_t i = 0; i < sample->n; i++)
        self->losses->n_over_quota += !sample->calls[i].has_clip;
    self->losses->n_over_quota = size_less(self->losses->n_over_quota, self->losses->n_displaced);
    return true;
}

bool result_clips_sample(const char *folder, const struct audio_config *config,
                         recording_opener *open_file, struct audio_losses *losses,
                         struct error *error)
{
    if (!config->clips ||
        (!losses->n_over_quota && !clips_fill_quota(clips_estimate_mb(folder, NULL), config)))
        return true;
    int lock_fd = store_lock_folder(folder, error);
    if (lock_fd < 0)
        return false;
    struct sampling self = {folder, config, open_file, losses,
                            database_open_to_read(folder, error)};
    bool is_done = self.database && draw_sample(&self, error);
    is_done = self.database && database_finish(self.database, error) && is_done;
    fair_sample_free(&self.sample);
    close(lock_fd);
    return is_done;
}
