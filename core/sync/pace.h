/* Holds a source's audio against a steady clock. That alone shows audio that was lost unreported,
 * as packets are on USB, and a source that runs at another rate than it claims.
 *
 * Audio that is only delayed catches up in a burst. After a loss it stays late by what was lost. So
 * late audio waits until it is clear which of the two has happened. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

enum {
    PACE_WINDOWS = 11,
};

struct pace_rules {
    bool is_live;          /* if not, it may be fed from a file, until it has kept pace a while */
    double drift;          /* the share by which a sound clock may run slow */
    double rate_tolerance; /* a share beyond which its rate is wrong */
    double min_loss_s;
    double settle_s; /* for which it must stay late */
};

/* Of one block. */
struct arrival {
    double audio_s; /* at its end, as the source counts */
    double duration_s;
    double time_s;
    bool follows_jump; /* the source knows that it has lost something, and may not know how much */
    bool has_more;     /* audio waited behind it, so that its time says nothing */
};

enum pace_verdict {
    PACE_UNKNOWN,
    PACE_RIGHT,
    PACE_WRONG,
};

struct pace {
    struct pace_rules rules;
    enum pace_verdict verdict;
    double speed;         /* audio for each second, once it is wrong */
    double right_until_s; /* of audio */

    /* Its own. */
    double origin_s; /* time less audio, for a block that is on time */
    struct arrival last_seen, last_judged;
    struct arrival earliest[PACE_WINDOWS + 1]; /* the least late of each window, oldest first */
    size_t n_windows;
    double window_ends_s;
};

struct pace pace_start(struct pace_rules rules);

/* Each block as it comes. Updates the verdict. */
void pace_observe(struct pace *pace, struct arrival arrival);

/* Judges the first of the blocks that wait, which have been observed, and writes how much was lost
 * before it. Returns false if that takes more blocks, which it never does if `must_decide`. */
bool pace_judge(struct pace *pace, const struct arrival *waiting, size_t n, bool must_decide,
                double *lost_s);
