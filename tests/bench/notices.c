/* False notices, and how soon true ones come, in simulated months of several kinds of cage. */
#include "core/memory.h"
#include "core/numbers.h"
#include "tests/support/months.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    N_MONTHS = 20,
    N_CHANGES = 40,
    DAYS_PER_MONTH = 30,
};

static const struct {
    const char *name;
    struct weeks weeks;
} cages[] = {
    {"steady", {.habits = {2000, 0.85, 0.15, 0.3, 10, 0.7}}},
    {"usual", {.habits = {2000, 0.85, 0.3, 0.6, 12, 1}}},
    {"busy", {.habits = {10000, 0.75, 0.3, 0.6, 20, 1}}},
    {"quiet", {.habits = {200, 0.85, 0.3, 0.6, 6, 0.8}}},
    {"erratic", {.habits = {2000, 0.9, 0.5, 1, 20, 1.3}}},
    {"night only", {.habits = {2000, 1, 0.3, 0.6, 12, 1}}},
    {"5 min an hour", {.habits = {10000, 0.85, 0.3, 0.6, 12, 1}, .listened_s_per_hour = 300}},
};

static void print_false_notices(struct weeks weeks, uint64_t first_seed)
{
    int counts[N_NOTICE_KINDS] = {0};
    weeks.n_days = MIN_PAST_DAYS + DAYS_PER_MONTH;
    for (weeks.seed = first_seed; weeks.seed < first_seed + 10 * N_MONTHS; weeks.seed += 10) {
        struct notices notices = simulate_weeks(&weeks, 0).notices;
        for (size_t i = 0; i < notices.n; i++)
            counts[notices.items[i].kind]++;
        free(notices.items);
    }
    for (int kind = 0; kind < N_NOTICE_KINDS; kind++)
        printf(" %5.2f", (double)counts[kind] / N_MONTHS);
}

/* The change comes after 7 to 14 days, at any time of day. A litter is timed from its 50th call. */
static void print_delays(struct weeks weeks, enum notice_kind kind, uint64_t first_seed)
{
    float delays_h[N_CHANGES];
    int n_in_time = 0;
    for (int i = 0; i < N_CHANGES; i++) {
        weeks.seed = first_seed + 10 * (uint64_t)i;
        weeks.change_day = random_between(&(struct random){weeks.seed}, 7, 14);
        weeks.n_days = weeks.change_day + 4;
        struct outcome_of_weeks outcome = simulate_weeks(&weeks, 0);
        const struct notice *notice = first_notice(&outcome.notices, kind, weeks.change_day);
        double from_s = kind == NOTICE_NEW_TYPE ? outcome.fiftieth_pup_call_s
                                                : FIRST_DUSK_S + weeks.change_day * DAY_S;
        delays_h[i] = notice ? (float)(notice->time_s - from_s) / HOUR_S : 1000;
        n_in_time += delays_h[i] <= (kind == NOTICE_NEW_TYPE ? 1.0F : 24.0F);
        free(outcome.notices.items);
    }
    printf("  %3d%% %6.1f", 100 * n_in_time / N_CHANGES, vector_quantile(delays_h, N_CHANGES, 0.5));
}

int main(int argc, char **argv)
{
    uint64_t seed = argc > 1 ? strtoull(argv[1], NULL, 10) : 1000000;
    puts("False notices in 30 days; then the share told in time, and the median delay in hours.");
    printf("%-14s%6s%6s%6s%13s%13s%13s%13s%13s\n", "cage", "silent", "surge", "type", "no calls",
           "a tenth", "tenfold", "pups 50 kHz", "pups 65 kHz");
    for (size_t i = 0; i < COUNT_OF(cages); i++) {
        struct weeks weeks = cages[i].weeks;
        printf("%-14s", cages[i].name);
        print_false_notices(weeks, seed);
        const double factors[] = {0, 0.1, 10};
        for (size_t k = 0; k < COUNT_OF(factors); k++) {
            weeks.factor = factors[k];
            print_delays(weeks, factors[k] < 1 ? NOTICE_SILENT : NOTICE_SURGE, seed);
        }
        weeks.factor = 1;
        weeks.pup_calls_per_hour = weeks.listened_s_per_hour > 0 ? 300 : 30;
        const double pitches_hz[] = {50000, 65000};
        for (size_t k = 0; k < COUNT_OF(pitches_hz); k++) {
            weeks.pup_pitch_hz = pitches_hz[k];
            print_delays(weeks, NOTICE_NEW_TYPE, seed);
        }
        putchar('\n');
    }
}
