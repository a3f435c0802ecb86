/* Divides one detected sound into the cage's own calls and the copies of neighbours' sound, by
 * time-frequency masking. The cells that a neighbour's sound explains are taken for background, and
 * the rest are searched again. It works on a copy of the columns, so the detector never knows. */
#pragma once
#include "core/detect/findings.h"
#include "core/listen/recent_sound.h"

/* A neighbour whose sound is reaching this microphone. */
struct leak {
    struct coupling coupling;
    /* Both are levels here less levels there. A copy is at most as loud as the first. A sound that
     * is louder than the second belongs to this cage. */
    float ceiling_db, even_db;
};

struct leak_mask;

struct leak_mask *leak_mask_create(const struct recent_sound *sound,
                                   const struct detector_config *config);
/* It accepts NULL. */
void leak_mask_destroy(struct leak_mask *mask);

/* Marks the cells of the span that these leaks explain. Returns the columns from the first to the
 * last in which a marked cell stands out from the noise, or an empty span. */
struct span leak_mask_mark(struct leak_mask *mask, struct span span, const struct leak *leaks,
                           size_t n_leaks);

/* Searches what is not marked, and adds a measured call without an id for each that it finds. */
void leak_mask_find_own_calls(struct leak_mask *mask, struct findings *own_calls);

/* Measures the marked cells in this part of the span, as if they were a call. */
struct squeak_call *leak_mask_describe_copies(struct leak_mask *mask, struct span part);
