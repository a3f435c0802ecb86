#include "daemon/output/by_hand.h"

#include "daemon/output/lifetime.h"
#include "daemon/system/clock.h"

static const double look_s = 0.002;

static void end(struct output *output)
{
    output_retire(output);
    output_finish(output);
}

static struct output *open_now(const struct config *config, const struct output_config *settings,
                               struct error *error)
{
    struct output *output = output_create(settings, error);
    if (!output)
        return NULL;
    output_start(output, config->capture.sysfs, OUTPUT_QUIET);
    while (output_is_changing(output))
        thread_sleep(look_s);
    if (output_is_well(output, error))
        return output;
    end(output);
    return NULL;
}

bool output_fire_by_hand(const struct config *config, const struct output_config *settings,
                         double *delay_ms, struct error *error)
{
    struct output *output = open_now(config, settings, error);
    if (!output)
        return false;
    struct firing *firing = output_fire(output, clock_steady_s(system_clock));
    while (output_is_on(output))
        thread_sleep(look_s);
    enum delivery delivery = firing_delivery(firing, delay_ms);
    bool is_whole =
        output_is_well(output, error) &&
        (delivery == DELIVERY_DELIVERED ||
         error_set(error, "output %s: it could not begin in time", settings->name.text));
    firing_release(firing);
    end(output);
    return is_whole;
}

bool output_turn_off(const struct config *config, const struct output_config *settings,
                     struct error *error)
{
    struct output *output = open_now(config, settings, error);
    if (!output)
        return false;
    end(output);
    return true;
}
