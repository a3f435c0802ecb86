/* Finds the pulses by which instruments are kept in step, exact to the sample. Use from one thread
 * at a time.
 *
 * It looks for steep edges and not for a level, since a sound input lets a pulse droop. An edge
 * lies at the first sample that is past its half height. A pulse may lead up or down.
 * The first few are held back until idle_level.h has shown which.
 */
#pragma once
#include <stddef.h>
#include <stdint.h>

struct pulse_finder;

/* The offset is the first frame after the pulse. */
typedef void pulse_fn(void *user, uint64_t onset_frame, uint64_t offset_frame);

/* `on_pulse` may be NULL. */
struct pulse_finder *pulse_finder_create(uint32_t rate_hz, pulse_fn *on_pulse, void *user);
/* Accepts NULL. */
void pulse_finder_destroy(struct pulse_finder *finder);

/* A pulse that is open where frames have been skipped is dropped. */
void pulse_finder_push(struct pulse_finder *finder, const float *samples, size_t n_frames,
                       uint64_t first_frame);
/* The same for the lowest bit of 16-bit samples, as Avisoft's recorders store their digital input.
 */
void pulse_finder_push_lowest_bits(struct pulse_finder *finder, const float *samples,
                                   size_t n_frames, uint64_t first_frame);

/* At the end of the input: gives any pulses that are still held back. Accepts NULL. */
void pulse_finder_finish(struct pulse_finder *finder);

/* Only for the verdict: passes quickly over quiet audio until there has been an edge. */
void pulse_finder_screen(struct pulse_finder *finder, const float *samples, size_t n_frames,
                         uint64_t first_frame);

enum pulse_verdict {
    PULSES_UNKNOWN,
    PULSES_PLAIN,  /* there have been pulses, and nothing else that is loud */
    PULSES_ABSENT, /* there has been sound, or edges too close to be pulses */
};
enum pulse_verdict pulse_finder_verdict(const struct pulse_finder *finder);
/* Pulses that came at over a thousand a second or within a second after, and were left out. */
uint64_t pulse_finder_n_too_fast(const struct pulse_finder *finder);
