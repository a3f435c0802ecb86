#pragma once

/* One instant, counted from the start of its recording and since 1970. */
struct moment {
    double at_s, time_s;
};

/* Returns the moment at `at_s` in the recording, by the clock of a moment that is known. */
static inline struct moment moment_at(struct moment known, double at_s)
{
    return (struct moment){at_s, known.time_s + (at_s - known.at_s)};
}
