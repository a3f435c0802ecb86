#include "core/detect/network.h"

#include "core/numbers.h"

VECTORISED float network_log_odds(const struct network *network, const struct cue_sums *step)
{
    if (!context_has_sound(step))
        return QUIET_LOG_ODDS;
    float inputs[N_INPUTS];
    context_gather(step, inputs);
    float first[N_FIRST_UNITS];
    memcpy(first, network->first_bias, sizeof first);
    for (size_t input = 0; input < N_INPUTS; input++)
#pragma omp simd
        for (size_t unit = 0; unit < N_FIRST_UNITS; unit++)
            first[unit] += inputs[input] * network->first[input][unit];
    float second[N_SECOND_UNITS];
    memcpy(second, network->second_bias, sizeof second);
    for (size_t input = 0; input < N_FIRST_UNITS; input++)
#pragma omp simd
        for (size_t unit = 0; unit < N_SECOND_UNITS; unit++)
            second[unit] += positive_part(first[input]) * network->second[input][unit];
    float log_odds = network->last_bias + network->verdict * context_verdict(step);
    for (size_t unit = 0; unit < N_SECOND_UNITS; unit++)
        log_odds += positive_part(second[unit]) * network->last[unit];
    return log_odds;
}
