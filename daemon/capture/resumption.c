#include "daemon/capture/resumption.h"

#include "core/numbers.h"
#include "daemon/audio/clips.h"
#include "daemon/store/recordings.h"
#include "daemon/system/files.h"

#include <stdlib.h>

static const double longest_call_s = 20;
static const double rounding_s = 1e-6; /* Stored onsets are rounded to this. */

struct resumption {
    struct store *store;
    uint32_t rate_hz;
    double from_s, last_pulse_s;
    struct listening stretch;

    struct stored_sound *sounds;
    bool *is_found_again; /* It has one for each sound. */
    size_t n_sounds;
    size_t first_near; /* The sounds before this one ended long before the latest finding. */

    struct renumbering {
        uint64_t id, stored_id;
    } * clips; /* These have been asked for, and have yet to come. */
    size_t n_clips, clips_capacity;
};

struct resumption *resumption_create(struct store *store, uint64_t recording, uint32_t rate_hz,
                                     struct moment from)
{
    struct resumption *self = NEW(struct resumption);
    *self = (struct resumption){store, rate_hz, from.at_s, .last_pulse_s = NAN,
                                .stretch = {.recording = recording,
                                            .from_s = from.at_s,
                                            .to_s = from.at_s,
                                            .from_time_s = from.time_s,
                                            .to_time_s = from.time_s,
                                            .shift_s = store_clock_shift_s(store)}};
    return self;
}

void resumption_load(struct resumption *self, struct database *database)
{
    uint64_t recording = self->stretch.recording;
    stored_last_stretch(database, recording, &self->stretch);
    self->last_pulse_s = stored_last_pulse_s(database, recording);
    self->sounds = stored_sounds(database, recording, &self->n_sounds);
    self->is_found_again = NEW_ARRAY(bool, self->n_sounds);
}

void resumption_destroy(struct resumption *self)
{
    if (!self)
        return;
    free(self->sounds);
    free(self->is_found_again);
    free(self->clips);
    free(self);
}

struct moment resumption_cut_off(const struct resumption *self, struct transaction *transaction)
{
    struct listening stretch = self->stretch;
    double end_s = fmax(stretch.from_s, self->last_pulse_s + 2 * rounding_s);
    for (size_t i = 0; i < self->n_sounds; i++)
        end_s = fmax(end_s, self->sounds[i].interval.offset_s);
    struct moment end =
        moment_at((struct moment){stretch.to_s, stretch.to_time_s}, fmin(end_s, stretch.to_s));
    stretch.to_s = end.at_s;
    stretch.to_time_s = end.time_s;
    transaction_add_listening(transaction, &stretch);
    return end;
}

const struct listening *resumption_stretch(const struct resumption *self)
{
    return &self->stretch;
}

/* Returns the stored sound that begins nearest to the finding, among those that overlap it; or
 * NULL. A match need not be exact, since the file may have grown through a call, or a neighbour
 * may have come or gone. Each sound stands for one call only, since the calls of rats overlap. */
static const struct stored_sound *match(struct resumption *self,
                                        const struct squeak_finding *finding, struct interval heard)
{
    while (self->first_near < self->n_sounds &&
           self->sounds[self->first_near].interval.onset_s < heard.onset_s - 2 * longest_call_s)
        self->first_near++;
    bool is_about_earlier = finding->kind == SQUEAK_INTERFERENCE;
    double best_s = INFINITY;
    size_t best = 0;
    for (size_t i = self->first_near;
         i < self->n_sounds && self->sounds[i].interval.onset_s <= heard.offset_s + rounding_s;
         i++) {
        const struct stored_sound *sound = &self->sounds[i];
        double distance_s = fabs(sound->interval.onset_s - heard.onset_s);
        if (sound->interval.offset_s > heard.onset_s && distance_s < best_s &&
            sound->is_overheard == (finding->kind == SQUEAK_OVERHEARD) &&
            (is_about_earlier || !self->is_found_again[i])) {
            best_s = distance_s;
            best = i;
        }
    }
    if (isinf(best_s))
        return NULL;
    self->is_found_again[best] = true;
    return &self->sounds[best];
}

static enum novelty judge_call(struct resumption *self, uint64_t id,
                               const struct stored_sound *sound)
{
    if (!sound)
        return FINDING_IS_NEW;
    char *name = clip_name(sound->call);
    bool has_clip = folder_has(store_folder(self->store), name);
    free(name);
    if (has_clip)
        return FINDING_IS_STORED;
    RESERVE(self->clips, self->clips_capacity, self->n_clips + 1);
    self->clips[self->n_clips++] = (struct renumbering){id, sound->call};
    return FINDING_LACKS_CLIP;
}

static enum novelty new_if(bool is_new)
{
    return is_new ? FINDING_IS_NEW : FINDING_IS_STORED;
}

enum novelty resumption_judge(struct resumption *self, const struct squeak_finding *finding,
                              struct moment reached)
{
    double onset_s = (double)finding->onset_frame / self->rate_hz;
    struct interval heard = {onset_s, fmax(onset_s, (double)finding->offset_frame / self->rate_hz)};
    bool is_own = onset_s >= self->from_s;
    const struct stored_sound *sound = NULL;
    switch (finding->kind) {
    case SQUEAK_ONSET:
    case SQUEAK_SOUNDING:
    case SQUEAK_RETRACT:
        return new_if(reached.at_s > self->stretch.to_s);
    case SQUEAK_CALL:
        return is_own ? judge_call(self, finding->id, match(self, finding, heard))
                      : FINDING_IS_STORED;
    case SQUEAK_OVERHEARD:
        return new_if(is_own && !match(self, finding, heard));
    case SQUEAK_INTERFERENCE:
        sound = match(self, finding, heard);
        return new_if(is_own && !(sound && sound->is_interference));
    case SQUEAK_INAUDIBLE:
        return new_if(onset_s >= self->stretch.from_s);
    case SQUEAK_AUDIBLE:
        return new_if(onset_s > self->stretch.from_s || !self->stretch.from_s);
    case SQUEAK_PULSE:
        return new_if(is_own && !(onset_s <= self->last_pulse_s + rounding_s));
    case SQUEAK_SENSITIVITY:
        return new_if(heard.offset_s > self->from_s);
    }
    return FINDING_IS_NEW;
}

uint64_t resumption_stored_id(struct resumption *self, uint64_t id)
{
    for (size_t i = 0; i < self->n_clips; i++)
        if (self->clips[i].id == id) {
            id = self->clips[i].stored_id;
            self->clips[i] = self->clips[--self->n_clips];
            break;
        }
    return id;
}
