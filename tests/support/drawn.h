/* Patches drawn straight from the simulator's shapes: thousands of calls without their audio. */
#pragma once
#include "core/dictionary/training_set.h"
#include "core/memory.h"
#include "core/sim/shapes.h"

static inline struct training_call *draw_call(const struct rendition *rendition, uint64_t id)
{
    struct training_call *call = NEW(struct training_call);
    call->id = id;
    call->patch.grid_version = GRID_VERSION;
    call->patch.duration_ms = (float)rendition->duration_ms;
    for (int column = 0; column < PATCH_COLUMNS; column++) {
        double centre_row =
            (rendition_pitch_hz(rendition, (column + 0.5) / PATCH_COLUMNS) - 30e3) / 1500;
        for (int row = 0; row < GRID_ROWS; row++)
            if (fabs(row - centre_row) < 2)
                call->patch.cells[column][row] = (uint8_t)(30 * exp(-pow(row - centre_row, 2)));
    }
    return call;
}
