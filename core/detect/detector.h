/* Finds where the calls are in one spectrogram, causally. The detector keeps the background
 * (noise_floor.h and lines.h), and has a method (method.h) judge each column against that.
 *
 * It holds back the first max_duration_ms to learn the noise floor, and then searches them like the
 * rest. It goes back to the start of a sound that turns out to lie on new background.
 *
 * Between whistles it looks only at the spectrogram's coarse columns, with a lower threshold, and
 * the method sees nothing. Where that threshold is passed, it goes back and has every column
 * judged. */
#pragma once
#include "core/detect/features.h"
#include "core/detect/findings.h"
#include "core/detect/method.h"
#include "core/spectrum/lines.h"
#include "core/spectrum/noise_floor.h"

/* Takes the features of each step, to train a network on. A step that is searched again comes
 * again, and those of digital silence at the start never come. `take` may be NULL. */
struct feature_sink {
    void (*take)(void *user, uint64_t step, const struct step_features *features);
    void *user;
};

struct detector_options {
    /* If this is not NULL, these segments are the calls; see given_segments.h. */
    const struct squeak_segment *segments;
    size_t n_segments;
    struct feature_sink feature_sink;
};

/* Returns how far behind the latest column a call may end, besides gap_ms. */
double detector_lag_ms(const struct detector_config *config);

struct detector;

/* The detector borrows all but the options, and adds to `findings`. */
struct detector *detector_create(const struct detector_config *config,
                                 const struct spectrogram *spectrogram,
                                 const struct detector_options *options, struct findings *findings);
void detector_destroy(struct detector *detector);

/* Tells the detector that the spectrogram has one more column. */
void detector_note_column(struct detector *detector);

/* Tells the detector that no more columns are coming, so that it holds none back. */
void detector_note_end(struct detector *detector);

struct searched_column {
    uint64_t column;
    enum column_kind kind;
    uint64_t ignored_from; /* The start of an overlong sound that is given up, or UINT64_MAX. */
    bool is_sounding;
};

/* Searches one column before `end`, or returns false. Measure its findings before the next
 * search, which may go back and write the noise of their columns anew. */
bool detector_search(struct detector *detector, uint64_t end, struct searched_column *searched);

/* Puts the background in place of the sound of a column that has yet to be searched. It is marked
 * as digital silence, from which the noise floor learns nothing. */
void detector_blank_column(struct detector *detector, uint64_t column);

/* After the last search, answers every open onset. The audio goes on at `next_frame`. */
void detector_finish(struct detector *detector, uint64_t next_frame);

/* Prepares for a spectrogram that has been reset. The detector keeps its background. */
void detector_restart(struct detector *detector);

/* Returns NULL until the noise floor has been learned. */
const struct noise_floor *detector_noise_floor(const struct detector *detector);

struct lines *detector_lines(const struct detector *detector);

/* Returns whether the detector has found a line since this was last asked. */
bool detector_take_new_line(struct detector *detector);
