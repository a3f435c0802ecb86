/* One cage: its call path, its model, its time listened and its status. It outlasts its recordings,
 * of which a new one begins whenever its source is opened. One thread at a time feeds it, and any
 * may ask how it is. */
#pragma once
#include "daemon/capture/cage_input.h"
#include "daemon/capture/cage_triggers.h"
#include "daemon/capture/resumption.h"
#include "daemon/engine/call_path.h"
#include "proto/cage_report.h"

struct cage;

/* `absence_reason` explains the gap since the cage was last heard. It is borrowed. */
struct cage *cage_open(struct engine *engine, const struct cage_config *config,
                       const char *absence_reason, struct error *error);
/* Ends any recording and gap. It accepts NULL. */
void cage_close(struct cage *cage);

const struct cage_config *cage_config(const struct cage *cage);
const struct call_path *cage_call_path(const struct cage *cage);
struct cage_status cage_status(struct cage *cage);

/* While a cage is watched, it publishes its spectrum. Any thread may call this. */
void cage_set_watched(struct cage *cage, bool is_watched);

/* Any thread may call this, for those functions of the triggers that allow it. */
struct cage_triggers *cage_triggers(const struct cage *cage);

/* Whether a user has asked that this time is not listened to. */
bool cage_is_paused(const struct cage *cage, double time_s);

/* Begins a recording with these frames, which are then pushed. `source` describes where they come
 * from. It fails if the rate cannot carry the cage's band. */
bool cage_begin_recording(struct cage *cage, const char *source, uint32_t rate_hz,
                          const struct frames *frames, struct error *error);
bool cage_is_recording(const struct cage *cage);

/* The cage must be recording. `backlog_s` of audio waits behind these frames. */
void cage_push(struct cage *cage, const struct frames *frames, double backlog_s);

/* Ends any recording and opens a gap, because there is no audio. The gap begins `void_s` back. */
void cage_stop_listening(struct cage *cage, enum health health, double void_s);
/* This does the same if it is still to do, and then shows the health in the cage's status. */
void cage_lose_source(struct cage *cage, enum health health, const char *detail, double void_s);

/* ---- A cage whose source is a folder is fed through these instead. Its time is that of its
 * files, so it has gaps between those, and none for the time in which nothing fed it. ---- */

/* A file, as one cage is to listen to it. */
struct cage_file {
    struct recording row; /* The cage reads its rate, start, length and channels. */
    int n_channels;
    bool has_headroom;
    /* It is NULL if the cage has had the file, and listens only so that its neighbours can compare
     * their calls. The cage takes it over. */
    struct resumption *resumption;
};

/* The cages of one file are compared in `rack`, which may be NULL and is borrowed until the file
 * ends. The rate must fit the cage's band. */
void cage_begin_file(struct cage *cage, const struct cage_file *file, struct rack *rack);
/* Pushes the frames, unless their time is paused. The cage's health stays as it is. */
void cage_push_file(struct cage *cage, const struct frames *frames);
/* Ends a file that has been pushed to its end. Returns how the input was there. */
enum health cage_finish_file(struct cage *cage, struct error *detail);
/* Leaves any file, so that it can be resumed: a call that is under way is not cut short. */
void cage_leave_file(struct cage *cage);
void cage_set_health(struct cage *cage, enum health health, const char *detail, double backlog_s);
/* Returns the time that its files and the gaps between them have spanned since it was opened. Any
 * thread may call this. */
double cage_files_span_s(struct cage *cage);
