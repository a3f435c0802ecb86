#include "core/measure/legs.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

struct search {
    struct legs legs;
    double max_quick_columns;
    int direction;
    size_t n_quick;
    size_t turn; /* the column of the latest turn */
};

static void end_leg(struct search *search, size_t end)
{
    bool is_quick = (double)(end - search->turn) <= search->max_quick_columns;
    search->n_quick = is_quick ? search->n_quick + 1 : 0;
    search->legs.most_quick = size_max(search->legs.most_quick, search->n_quick);
}

struct legs legs_find(const struct note_point *points, size_t n, double change_hz,
                      double max_quick_columns)
{
    struct search search = {.max_quick_columns = max_quick_columns};
    size_t low = 0;
    size_t high = 0;
    for (size_t i = 0; i < n; i++) {
        low = points[i].pitch_hz < points[low].pitch_hz ? i : low;
        high = points[i].pitch_hz > points[high].pitch_hz ? i : high;
        bool rises = search.direction <= 0 && points[i].pitch_hz - points[low].pitch_hz > change_hz;
        bool falls =
            search.direction >= 0 && points[high].pitch_hz - points[i].pitch_hz > change_hz;
        if (!rises && !falls)
            continue;
        size_t turn = points[rises ? low : high].column;
        if (search.legs.n++)
            end_leg(&search, turn);
        else
            search.legs.first_rises = rises;
        search.direction = rises ? 1 : -1;
        search.turn = turn;
        low = high = i;
    }
    if (search.legs.n)
        end_leg(&search, points[search.direction > 0 ? high : low].column);
    return search.legs;
}

void legs_smooth(struct note_point *points, size_t n, size_t width)
{
    struct note_point *raw = memory_copy(points, n, sizeof *points);
    float *near = NEW_ARRAY(float, width);
    width = size_min(width, n);
    for (size_t i = 0; i < n; i++) {
        size_t first = size_min(size_less(i, width / 2), n - width);
        for (size_t k = 0; k < width; k++)
            near[k] = raw[first + k].pitch_hz;
        points[i].pitch_hz = vector_quantile(near, width, 0.5);
    }
    free(near);
    free(raw);
}
