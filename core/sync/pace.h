/* Compares a source's audio with a steady clock. Nothing else reveals audio that was lost without a
 * report, as USB packets are, or a source that runs at another rate than it claims.
 *
 * Audio that is only delayed catches up in a burst, whereas after a loss it stays late by what was
 * lost. So late blocks are held until it is clear which of the two has happened. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

enum {
    PACE_WINDOWS = 11,
};

struct pace_rules {
    bool has_hardware_clock; /* if false, losses count only once the source has kept real time */
    double drift;            /* the share by which a sound clock may run slow */
    double rate_tolerance;   /* the share by which the rate may be off before it is wrong */
    double min_loss_s;
    double settle_s; /* how long audio must stay late to count as a loss */
};

/* When one block of audio arrived, by the source's count of samples and by the steady clock. */
struct arrival {
    double audio_s; /* the position of the block's end in the source's audio */
    double duration_s;
    double time_s;
    bool follows_jump; /* the source knows that it has lost something, and may not know how much */
    bool has_more;     /* more audio was queued behind the block, so its time_s says nothing */
};

enum pace_verdict {
    PACE_UNKNOWN,
    PACE_RIGHT,
    PACE_WRONG,
};

struct pace {
    struct pace_rules rules;
    enum pace_verdict verdict;
    double speed;         /* seconds of audio per second; set with PACE_WRONG */
    double right_until_s; /* the audio_s up to which the rate is known to have been right */

    /* The remaining fields are private to pace.c. */
    double origin_s; /* time_s - audio_s for a block that is on time */
    struct arrival last_seen, last_judged;
    struct arrival earliest[PACE_WINDOWS + 1]; /* the least late of each window, oldest first */
    size_t n_windows;
    double window_ends_s;
};

struct pace pace_start(struct pace_rules rules);

/* Call this for each block as it arrives. It updates pace->verdict. */
void pace_observe(struct pace *pace, struct arrival arrival);

/* Judges the first of `n` waiting blocks, all already observed, and sets *lost_s to the audio lost
 * just before it. Returns false if more blocks are needed to tell, but never if `must_decide`. */
bool pace_judge(struct pace *pace, const struct arrival *waiting, size_t n, bool must_decide,
                double *lost_s);
