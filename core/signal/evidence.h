/* What one column says about a call. The whistle and song detectors both report this. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

struct evidence {
    bool heard;          /* enough to begin a candidate, or to keep one open */
    bool voiced;         /* enough to extend the call's offset, which a fading echo is not */
    float confidence;    /* a candidate is a call once these add up to 1 */
    size_t lead_columns; /* if it begins a candidate: how much earlier the sound started */
};
