/* What one column says about a call. The whistle and song detectors both report this. */
#pragma once
#include <stdbool.h>

struct evidence {
    bool heard;       /* enough to keep a candidate open */
    bool direct;      /* more than the echo of what came before; enough to begin a candidate */
    bool attack;      /* direct, and rising: after echo, it begins the next call */
    bool voiced;      /* enough to extend the call's offset */
    float confidence; /* whistles only: a candidate is a call once its columns' values sum to 1 */
};
