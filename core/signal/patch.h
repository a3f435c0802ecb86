/* A call as a small denoised image: the patch for the dictionary, and slices for the map.
 *
 * Both have GRID_ROWS rows spread evenly over the voice's grid, lowest first, and zero above what
 * the sample rate carries. A cell is the level above the noise, in steps of PATCH_STEP_DB. */
#pragma once
#include "core/signal/contour.h"

enum {
    /* Raise it whenever the same sound would give another patch. Patches and dictionaries of
     * other versions stay readable, but are never compared with each other. */
    GRID_VERSION = 1,
    GRID_ROWS = 64,
    PATCH_COLUMNS = 64,
    PATCH_CELLS = GRID_ROWS * PATCH_COLUMNS,
    SLICE_MS = 5,
};
#define PATCH_STEP_DB 1.0F

struct patch {
    uint8_t cells[PATCH_COLUMNS][GRID_ROWS]; /* stretched to the call's duration */
    float duration_ms;                       /* rounded as it is stored */
    int grid_version;                        /* the GRID_VERSION that drew it */
};

struct slice {
    uint8_t cells[GRID_ROWS];
};

/* The call on the grid's rows, still with one column for each of the spectrogram's. */
struct picture {
    float (*columns)[GRID_ROWS]; /* in dB above the noise */
    size_t n_columns;
};

struct picture picture_draw(const struct detector_config *config,
                            const struct spectrogram *spectrogram, struct span span,
                            const struct contour *contour);
void picture_free(struct picture *picture);

struct patch picture_to_patch(const struct picture *picture, double duration_ms);
/* At least one slice. The caller frees them. */
struct slice *picture_to_slices(const struct picture *picture, double duration_ms, size_t *count);
/* The same, as nearly as a stored patch allows. */
struct slice *patch_to_slices(const struct patch *patch, size_t *count);
/* And back, from slices that lie this far apart. */
struct patch slices_to_patch(const struct slice *slices, size_t count, size_t stride_bytes);
