#include "core/sim/habits.h"

static const double step_s = 600; /* The rate of bouts is steady for this long. */
static const double day_s = 86400;
static const double short_memory_s = 7200;

/* An Ornstein-Uhlenbeck process of unit variance. */
static double wander(double level, double memory_s, struct random *random)
{
    double kept = exp(-step_s / memory_s);
    return kept * level + sqrt(1 - kept * kept) * random_normal(random);
}

/* Its mean is 1 if `level` is a standard normal number. */
static double log_normal(double level, double spread)
{
    return exp(spread * level - spread * spread / 2);
}

static double bouts_per_s(const struct habit_simulator *self)
{
    const struct habits *habits = &self->habits;
    double days = (self->time_s - self->dusk_s) / day_s;
    double share = days - floor(days) < 0.5 ? habits->night_share : 1 - habits->night_share;
    return 2 * share * habits->calls_per_day / habits->bout_calls / day_s *
           log_normal(self->day_level, habits->day_spread) *
           log_normal(self->hour_level, habits->hour_spread);
}

bool habit_simulator_next(struct habit_simulator *self, double to_s, double factor,
                          struct bout *bout)
{
    while (self->time_s < to_s) {
        double step_end_s = (floor(self->time_s / step_s) + 1) * step_s;
        double rate = factor * bouts_per_s(self);
        double next_s =
            rate > 0 ? self->time_s + random_exponential(&self->random, 1 / rate) : INFINITY;
        if (next_s < fmin(step_end_s, to_s)) {
            double size = self->habits.bout_calls *
                          log_normal(random_normal(&self->random), self->habits.bout_spread);
            *bout = (struct bout){self->time_s = next_s, (size_t)fmax(1, round(size))};
            return true;
        }
        self->time_s = fmin(step_end_s, to_s);
        if (step_end_s <= to_s) {
            self->day_level = wander(self->day_level, day_s, &self->random);
            self->hour_level = wander(self->hour_level, short_memory_s, &self->random);
        }
    }
    return false;
}
