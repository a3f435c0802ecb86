#include "core/measure/jumps.h"

#include <math.h>

enum {
    SLOPE_COLUMNS = 6, /* a note's final slope is measured over this many columns */
};

/* A shorter piece of contour is the click of a jump, an echo or noise. */
static const double min_note_ms = 3;
static const double max_dropout_ms = 1.5;

/* An unbroken piece of contour. */
struct contour_note {
    size_t first, last;
};

/* Finds the next note from point `from` on. */
static bool next_note(const struct contour *contour, double hop_ms, double min_jump_hz, size_t from,
                      struct contour_note *note)
{
    const struct contour_point *points = contour->points;
    while (from < contour->n_points && !points[from].voiced)
        from++;
    *note = (struct contour_note){from, from};
    for (size_t i = from + 1; i < contour->n_points; i++) {
        if (!points[i].voiced)
            continue;
        if (fabsf(points[i].pitch_hz - points[note->last].pitch_hz) >= min_jump_hz ||
            (double)(i - note->last - 1) * hop_ms > max_dropout_ms)
            break;
        note->last = i;
    }
    return from < contour->n_points;
}

/* The slope at the end of a note, in Hz per column. */
static float final_slope_hz(const struct contour *contour, struct contour_note note)
{
    size_t from = note.last - note.first > SLOPE_COLUMNS ? note.last - SLOPE_COLUMNS : note.first;
    while (!contour->points[from].voiced)
        from--;
    return (contour->points[note.last].pitch_hz - contour->points[from].pitch_hz) /
           (float)(note.last - from);
}

static bool is_too_short(struct contour_note note, double hop_ms)
{
    return (double)(note.last - note.first + 1) * hop_ms < min_note_ms;
}

size_t jumps_note_points(const struct contour *contour, double hop_ms, double min_jump_hz,
                         struct note_point *points)
{
    size_t n = 0;
    struct contour_note note;
    for (size_t from = 0; next_note(contour, hop_ms, min_jump_hz, from, &note);
         from = note.last + 1)
        for (size_t i = note.first; i <= note.last && !is_too_short(note, hop_ms); i++)
            if (contour->points[i].voiced)
                points[n++] = (struct note_point){i, contour->points[i].pitch_hz};
    return n;
}

void jumps_classify(const struct contour *contour, double hop_ms, double min_jump_hz, char *name,
                    size_t max_jumps)
{
    size_t n_jumps = 0;
    bool has_previous = false;
    struct contour_note previous = {0};
    struct contour_note note;
    for (size_t from = 0; next_note(contour, hop_ms, min_jump_hz, from, &note);
         from = note.last + 1) {
        if (is_too_short(note, hop_ms))
            continue;
        if (has_previous && n_jumps < max_jumps) {
            float step_hz =
                contour->points[note.first].pitch_hz - contour->points[previous.last].pitch_hz;
            /* A sweep that fades and comes back further along its line has not jumped. */
            float swept_hz =
                final_slope_hz(contour, previous) * (float)(note.first - previous.last);
            if (fabsf(step_hz) >= min_jump_hz && fabsf(step_hz - swept_hz) >= min_jump_hz)
                name[n_jumps++] = step_hz > 0 ? 'u' : 'd';
        }
        previous = note;
        has_previous = true;
    }
    if (!n_jumps)
        name[n_jumps++] = 's';
    name[n_jumps] = '\0';
}
