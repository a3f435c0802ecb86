/* Decides by a rule what to do about each call while it sounds. The decisions depend only on what
 * it is given, so a file gets the same ones as the live sound did. */
#pragma once
#include "core/trigger/rule.h"

enum {
    /* A percentile needs this many renditions. */
    MIN_RENDITIONS = 20,
};

/* A call as it is at one moment. */
struct sounding {
    uint64_t call;
    double at_ms;   /* So much of it has been heard. */
    double clock_s; /* It is the time on any clock. */
    double pitch_hz, level_dbfs;
    bool is_song; /* Its pitch is the fundamental of a stack of harmonics. */
    /* These say whether it has the rule's type and follows the rule's `after`, where the rule asks
     * for those. */
    bool has_type, follows_type;
    bool is_in_hours;
};

/* Set the first four. The rest start as zeros. */
struct trigger {
    struct rule rule;
    uint64_t stream; /* Triggers that differ in this draw different catch trials from one seed. */
    uint64_t n_fired;
    double last_fired_s; /* It is on the clock of the soundings, or NaN. */

    uint64_t decided_call;
    struct rendition_pitch {
        uint64_t call;
        float pitch_hz;
    } * renditions; /* The oldest comes first. */
    size_t n_renditions, capacity;
    double low_percentile_hz, median_hz, high_percentile_hz; /* These need enough renditions. */
};

void trigger_free(struct trigger *trigger);

/* Goes on from an older trigger of the same name, whose rule may differ. Its renditions are kept if
 * they are of the same moment of the same syllable. */
void trigger_take_over(struct trigger *trigger, const struct trigger *older);

struct ruling {
    enum trigger_outcome outcome;
    double pitch_hz; /* This was compared. It is the given one, or that in its usual octave. */
    double min_hz, max_hz; /* These were the limits, and are NaN where there was none. */
};

/* Returns whether the call is decided now, which happens once at most. This does nothing slow, so
 * that the output can follow at once; call trigger_add_rendition after that. */
bool trigger_decide(struct trigger *trigger, const struct sounding *sounding,
                    struct ruling *ruling);

/* Counts a pitch, unless it is NaN, towards the percentiles. The second takes it out again. */
void trigger_add_rendition(struct trigger *trigger, uint64_t call, double pitch_hz);
void trigger_forget_rendition(struct trigger *trigger, uint64_t call);
/* Counts the pitches of an earlier run, oldest first. */
void trigger_add_past(struct trigger *trigger, const double *pitches_hz, size_t count);

/* Returns the pitch of a syllable of song, put right if a harmonic was taken for its fundamental or
 * the reverse. The median is that of other renditions. */
double pitch_in_usual_octave(double pitch_hz, double median_hz);

/* Returns whether it still has too few renditions for its percentiles. */
bool trigger_needs_renditions(const struct trigger *trigger);
