#include "core/sync/idle_level.h"

#include "core/numbers.h"

#include <assert.h>

enum {
    ENOUGH_STAYS = 6,
};
/* The first stays may come from a bouncing switch or a burst of pulses, so the decision waits long
 * enough to see the line at rest. */
static const double min_wait_s = 1;
static const double max_wait_s = 10;
static const double much_longer = 3, clearly_longer = 1.1;
static const double more_varied = 4;

/* The range of lengths of the stays at one level, in frames, and the number of whole stays. */
struct lengths {
    double shortest, longest;
    size_t n;
};

void idle_level_add_partial(struct idle_level *idle, struct stay stay)
{
    uint64_t *longest = &idle->longest_frames[stay.level > 0];
    *longest = size_max(*longest, size_less(stay.end_frame, stay.first_frame));
}

void idle_level_add(struct idle_level *idle, struct stay stay)
{
    assert(idle->n_stays < MAX_HELD_STAYS);
    idle->stays[idle->n_stays++] = stay;
    idle_level_add_partial(idle, stay);
}

bool idle_level_is_ready(const struct idle_level *idle, uint64_t frame, uint32_t rate_hz)
{
    if (!idle->n_stays)
        return false;
    double waited_s = (double)size_less(frame, idle->stays->end_frame) / rate_hz;
    return idle->n_stays == MAX_HELD_STAYS ||
           waited_s >= (idle->n_stays >= ENOUGH_STAYS ? min_wait_s : max_wait_s);
}

static struct lengths lengths_at(const struct idle_level *idle, int level)
{
    double longest = (double)idle->longest_frames[level > 0];
    struct lengths lengths = {longest, longest, 0};
    for (const struct stay *stay = idle->stays; stay < idle->stays + idle->n_stays; stay++)
        if (stay->level == level) {
            lengths.shortest =
                fmin(lengths.shortest, (double)(stay->end_frame - stay->first_frame));
            lengths.n++;
        }
    return lengths;
}

static bool is_much_longer(struct lengths rest, struct lengths pulse)
{
    return rest.longest > much_longer * pulse.longest;
}

/* A generator gives its pulses one length, however long, and varies the rests. */
static bool is_more_varied(struct lengths rest, struct lengths pulse)
{
    double spread = rest.longest - rest.shortest;
    return pulse.n >= 2 && spread > more_varied * (pulse.longest - pulse.shortest) &&
           spread > (clearly_longer - 1) * fmax(rest.longest, pulse.longest);
}

static bool is_always_longer(struct lengths rest, struct lengths pulse)
{
    return rest.shortest > clearly_longer * pulse.longest;
}

int idle_level_decide(const struct idle_level *idle)
{
    /* Each test says whether its first argument looks like the idle level. The surest is first. */
    static bool (*const signs[])(struct lengths, struct lengths) = {is_much_longer, is_more_varied,
                                                                    is_always_longer};
    struct lengths high = lengths_at(idle, 1), low = lengths_at(idle, -1);
    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++)
        if (signs[i](high, low) || signs[i](low, high))
            return signs[i](high, low) ? 1 : -1;
    return 0;
}
