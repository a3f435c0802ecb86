#pragma once

/* One instant, counted from the start of its recording and since 1970. */
struct moment {
    double at_s, time_s;
};
