/* A whistle's patch as a line: its pitch in each column, whatever its loudness there. Released
 * shapings rest on it. */
#pragma once
#include "core/measure/legs.h"
#include "core/measure/patch.h"

#define LINE_ROW_HZ 1500.0F /* as in the presets for adult rodents */

struct patch_line {
    struct note_point points[PATCH_COLUMNS]; /* of the columns that are not silent */
    size_t n_points;
    float rows[PATCH_COLUMNS]; /* interpolated over silences */
};

struct patch_line patch_line_of(const struct patch *patch);
