/* What one column says about a call. The whistle and song finders both answer in these terms. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

struct evidence {
    bool heard;          /* enough to begin a candidate, or to keep one open */
    bool voiced;         /* enough to move its end: more than the last of an echo */
    float certainty;     /* a candidate is a call once these add up to 1 */
    size_t lead_columns; /* if it begins a candidate: how much earlier the sound started */
};
