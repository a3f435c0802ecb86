/* Tests a coupling: it follows the ridge of the neighbour's sound, and measures how closely the
 * pitch and the level at this microphone do the same. Where echo blurs that, it tests whether each
 * pitch at least begins to sound here when it should. */
#pragma once
#include "core/listen/recent_sound.h"

enum {
    ECHO_COLUMNS = 40, /* Echo can stay as loud as its sound for this long. */
};

/* Returns whether the neighbour's peak in column `there` of its log should be plain to hear in this
 * column, and there is far less here than any echo or turn of the head could leave. */
bool copy_fit_is_absent(const struct recent_sound *sound, const struct coupling *coupling,
                        int64_t there, uint64_t column);

struct copy_fit {
    /* These count the points of the ridge that should be plain to hear, and those that are here, if
     * only as echo. */
    size_t n_expected, n_present;
    /* The log of how much likelier the fit is for a copy than for two animals that call alike. It
     * is negative for a poor fit, and 0 where the neighbour had nothing to be heard. */
    float evidence;
    float level_db; /* The level here less the level there, over the points that are present. */
};

/* Returns whether a peak here is no louder than a copy could be, of what the neighbour has had in
 * the last `n_echo_columns`. */
bool copy_fit_explains_peak(const struct recent_sound *sound, const struct coupling *coupling,
                            uint64_t column, struct peak peak, int64_t n_echo_columns);

/* Returns for how many columns this microphone has a peak of its own in the span: one that was not
 * masked, and is far louder than any of the couplings and its echo explain. */
size_t copy_fit_count_own_columns(const struct recent_sound *sound,
                                  const struct coupling *couplings, size_t n_couplings,
                                  struct span span);

/* The span may reach beyond the columns that are kept. */
struct copy_fit copy_fit(const struct recent_sound *sound, const struct coupling *coupling,
                         struct span span);
