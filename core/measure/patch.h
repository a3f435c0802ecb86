/* A call as a small denoised spectrogram: the patch for the dictionary, resized bicubically as in
 * Wang et al. (ICASSP 2020), and slices for the map.
 *
 * Both have GRID_ROWS rows, evenly spaced from grid_low_hz to grid_high_hz, and zero above what the
 * sample rate carries. A cell is the SNR in steps of PATCH_STEP_DB. */
#pragma once
#include "core/measure/texture.h"

enum {
    /* Raise this whenever the same sound would give another patch, as tests/unit/versions.c checks.
     * Patches and dictionaries of different versions stay readable, but are never compared. */
    GRID_VERSION = 1,
    NO_GRID = 0, /* A patch that shows only a part of its call has this, and is never compared. */
    GRID_ROWS = 64,
    PATCH_COLUMNS = 64,
    PATCH_CELLS = GRID_ROWS * PATCH_COLUMNS,
    SLICE_MS = 5,
};
#define PATCH_STEP_DB 1.0F

struct patch {
    uint8_t cells[PATCH_COLUMNS][GRID_ROWS]; /* stretched to the call's duration */
    float duration_ms;                       /* rounded to 0.01 ms, as in the store */
    int grid_version;                        /* the GRID_VERSION that drew it */
    struct texture texture;
};

struct slice {
    uint8_t cells[GRID_ROWS];
};

/* The call resampled in frequency but not yet in time: one column for each of the spectrogram's. */
struct picture {
    float (*columns)[GRID_ROWS]; /* in dB above the noise */
    size_t n_columns;
};

struct picture picture_draw(const struct detector_config *config,
                            const struct spectrogram *spectrogram, struct span span,
                            const struct contour *contour);
void picture_free(struct picture *picture);

struct patch picture_to_patch(const struct picture *picture, double duration_ms);
/* Returns *count slices of about SLICE_MS each, and at least one. The caller frees the array. */
struct slice *picture_to_slices(const struct picture *picture, double duration_ms, size_t *count);
/* Returns the patch as a picture, whose cells are in `columns`. */
struct picture patch_to_picture(const struct patch *patch, float columns[PATCH_COLUMNS][GRID_ROWS]);
/* Like picture_to_slices, but from a stored patch, so only as exact as the patch's columns. */
struct slice *patch_to_slices(const struct patch *patch, size_t *count);
/* Rebuilds a patch, without its texture, from count > 0 slices that lie stride_bytes apart. */
struct patch slices_to_patch(const struct slice *slices, size_t count, size_t stride_bytes);
