/* Saves what is found in one recording, whether live or in a file: its calls go down the call path,
 * and the rest become events, pulses and time listened. Use it from one thread at a time. */
#pragma once
#include "core/squeak.h"
#include "daemon/capture/cage_triggers.h"
#include "daemon/capture/listening_time.h"
#include "daemon/engine/call_path.h"

#define LOST_PULSES_WARNING                                                                        \
    "the sync input changes over a thousand times a second; those are not kept as pulses"

struct recording_writer {
    /* The owner sets these before recording_writer_begin. */
    struct call_path path;
    struct listening_time *listening; /* It is borrowed, since a live cage's outlasts recordings. */
    const char *skip_reason;          /* The gap that skipped frames leave has this reason. */
    const char *const *names;         /* The names of given segments, in order; or NULL. */
    struct cage_triggers *triggers;   /* It is borrowed, and may be NULL. */

    uint64_t recording;
    uint32_t rate_hz;
    bool has_guessed_start, has_several_channels, is_audible;
    struct moment can_listen_from; /* Before this, calls could not be heard or not be saved. */
    double resume_s; /* The time listened has been saved up to here by an earlier writer. */
};

/* Saves the recording, whose id, preset, settings and version it fills in, and begins to listen. */
void recording_writer_begin(struct recording_writer *writer, const struct cage_config *cage,
                            struct recording recording, bool has_given_segments);

/* These two are the halves of that, for a recording that is saved together with other rows, or was
 * begun earlier. The first returns the id. The second goes on from the end of the stretch, which
 * names the recording and may be empty. */
uint64_t recording_writer_add(const struct call_path *path, const struct cage_config *cage,
                              struct recording recording, bool has_given_segments,
                              struct transaction *transaction);
void recording_writer_resume(struct recording_writer *writer, const struct recording *recording,
                             const struct listening *stretch);

/* Call this after the last finding. */
void recording_writer_end(struct recording_writer *writer);

/* Counts the time up to this moment as listened, unless calls cannot be heard or saved. */
void recording_writer_advance(struct recording_writer *writer, struct moment reached);

/* Takes a finding whose ids are the store's; see struct finding_sink. Returns whether it is a call
 * that will be saved. */
bool recording_writer_take(struct recording_writer *writer, const struct squeak_finding *finding,
                           struct moment reached);

/* Returns what a call's finding tells of its row. The row borrows the finding's contour. */
struct call_row call_row_of(const struct squeak_finding *finding, uint32_t rate_hz,
                            bool has_several_channels);
