#include "core/sim/rack_simulator.h"

#include "core/memory.h"
#include "core/numbers.h"

#include <stdlib.h>

enum {
    CAGES_PER_SHELF = 4,
    STEP_FRAMES = 4096,
};
static const double cage_delay_s = 0.001; /* for sound to cross one */
static const double further_db = 8;       /* lost for each cage beyond the next */
static const double uneven_db = 4;        /* the most that is lost besides */
static const double gain_range_db = 10;
static const double faintest_db = 60;

struct cage {
    struct rack_simulator *rack;
    int channel;
    struct simulator *simulator;
    float *calls; /* max_delay frames of the past, and then the latest step */
    float gain;
    float *leaks; /* the gain from each cage */
    size_t *delays;
};

struct rack_simulator {
    rack_call_fn *on_call;
    void *user;
    size_t n_cages, max_delay;
    struct cage *cages;
    float heard[STEP_FRAMES];
};

static void tell_call(void *user, const struct true_call *call)
{
    const struct cage *cage = user;
    if (cage->rack->on_call)
        cage->rack->on_call(cage->rack->user, cage->channel, call);
}

static void place_cage(struct rack_simulator *rack, size_t index, double next_db, uint32_t rate_hz,
                       struct random *random)
{
    struct cage *cage = &rack->cages[index];
    cage->gain = (float)sqrt(db_to_power(gain_range_db * random_between(random, -0.5, 0.5)));
    cage->leaks = NEW_ARRAY(float, rack->n_cages);
    cage->delays = NEW_ARRAY(size_t, rack->n_cages);
    for (size_t other = 0; other < rack->n_cages; other++) {
        div_t here = div((int)index, CAGES_PER_SHELF);
        div_t there = div((int)other, CAGES_PER_SHELF);
        double distance = hypot(here.quot - there.quot, here.rem - there.rem);
        double down_db = other == index ? 0
                                        : next_db + further_db * (distance - 1) +
                                              random_between(random, 0, uneven_db);
        cage->leaks[other] = down_db < faintest_db ? (float)sqrt(db_to_power(-down_db)) : 0;
        cage->delays[other] = (size_t)(distance * cage_delay_s * rate_hz);
        rack->max_delay = size_max(rack->max_delay, cage->delays[other]);
    }
}

struct rack_simulator *rack_simulator_create(const struct simulation *simulation, uint32_t rate_hz,
                                             rack_call_fn *on_call, void *user)
{
    struct rack_simulator *rack = NEW(struct rack_simulator);
    rack->on_call = on_call;
    rack->user = user;
    rack->n_cages = (size_t)simulation->cages;
    rack->cages = NEW_ARRAY(struct cage, rack->n_cages);
    struct random random = {simulation->seed};
    for (size_t i = 0; i < rack->n_cages; i++) {
        struct simulation own = *simulation;
        own.seed = i ? random_bits(&random) : simulation->seed;
        rack->cages[i] =
            (struct cage){.rack = rack,
                          .channel = (int)i + 1,
                          .simulator = simulator_create(&own, rate_hz, tell_call, &rack->cages[i])};
        place_cage(rack, i, simulation->neighbour_db, rate_hz, &random);
    }
    for (size_t i = 0; i < rack->n_cages; i++)
        rack->cages[i].calls = NEW_ARRAY(float, rack->max_delay + STEP_FRAMES);
    return rack;
}

void rack_simulator_destroy(struct rack_simulator *rack)
{
    if (!rack)
        return;
    for (struct cage *cage = rack->cages; cage < rack->cages + rack->n_cages; cage++) {
        simulator_destroy(cage->simulator);
        free(cage->calls);
        free(cage->leaks);
        free(cage->delays);
    }
    free(rack->cages);
    free(rack);
}

VECTORISED static void add_scaled(float *restrict sum, const float *samples, float gain, size_t n)
{
    for (size_t i = 0; i < n; i++)
        sum[i] += gain * samples[i];
}

static void render_step(struct rack_simulator *rack, float *frames, size_t n_frames)
{
    struct cage *end = rack->cages + rack->n_cages;
    for (struct cage *cage = rack->cages; cage < end; cage++)
        simulator_render_calls(cage->simulator, cage->calls + rack->max_delay, n_frames);
    for (struct cage *cage = rack->cages; cage < end; cage++) {
        memset(rack->heard, 0, n_frames * sizeof *rack->heard);
        for (size_t other = 0; other < rack->n_cages; other++)
            if (cage->leaks[other] > 0)
                add_scaled(rack->heard,
                           rack->cages[other].calls + rack->max_delay - cage->delays[other],
                           cage->leaks[other], n_frames);
        simulator_add_room(cage->simulator, rack->heard, n_frames);
        for (size_t i = 0; i < n_frames; i++)
            frames[i * rack->n_cages + (size_t)cage->channel - 1] = cage->gain * rack->heard[i];
    }
    for (struct cage *cage = rack->cages; cage < end; cage++)
        memmove(cage->calls, cage->calls + n_frames, rack->max_delay * sizeof *cage->calls);
}

void rack_simulator_render(struct rack_simulator *rack, float *frames, size_t n_frames)
{
    if (rack->n_cages == 1) {
        simulator_render(rack->cages[0].simulator, frames, n_frames);
        return;
    }
    for (size_t done = 0; done < n_frames; done += STEP_FRAMES)
        render_step(rack, frames + done * rack->n_cages, size_min(STEP_FRAMES, n_frames - done));
}
