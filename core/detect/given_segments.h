/* Reports as calls the segments that a user or another tool has marked, in place of a search. */
#pragma once
#include "core/detect/findings.h"
#include "core/detect/method.h"
#include "core/stats/matching.h"

/* Returns the frames of the interval, counted from `first_frame`. They are never empty. */
struct squeak_segment segment_of(struct interval interval, uint32_t rate_hz, uint64_t first_frame);

/* The method copies the segments, which are in order of onset. It uses the segmenter only to work
 * out each column's noise, so that a segment is measured as a detected call would be. */
struct detection_method given_segments_method(const struct squeak_segment *segments,
                                              size_t n_segments,
                                              const struct spectrogram *spectrogram,
                                              enum call_kind kind, struct findings *findings);
