#include "daemon/output/firing.h"

#include "core/memory.h"
#include "daemon/system/clock.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

static const double max_pending_s = 0.95;

struct firing {
    atomic_int n_references;
    double heard_s, fired_s;
    _Atomic double began_s;
    _Atomic enum delivery delivery;
};

struct firing *firing_create(double heard_s, double fired_s)
{
    struct firing *firing = NEW(struct firing);
    firing->n_references = 1;
    firing->heard_s = heard_s;
    firing->fired_s = fired_s;
    firing->delivery = DELIVERY_PENDING;
    return firing;
}

struct firing *firing_share(struct firing *firing)
{
    firing->n_references++;
    return firing;
}

void firing_settle(struct firing *firing, enum delivery delivery, double began_s)
{
    if (delivery == DELIVERY_DELIVERED)
        firing->began_s = began_s;
    enum delivery pending = DELIVERY_PENDING;
    atomic_compare_exchange_strong(&firing->delivery, &pending, delivery);
}

enum delivery firing_delivery(const struct firing *firing, double *delay_ms)
{
    /* The output's own thread may be stuck in a driver, and the answer must come all the same. */
    if (firing->delivery == DELIVERY_PENDING &&
        clock_steady_s(system_clock) > firing->fired_s + max_pending_s)
        firing_settle((struct firing *)firing, DELIVERY_FAILED, NAN);
    enum delivery delivery = firing->delivery;
    if (delivery == DELIVERY_DELIVERED)
        *delay_ms = 1e3 * (firing->began_s - firing->heard_s);
    return delivery;
}

void firing_release(struct firing *firing)
{
    if (firing && --firing->n_references == 0)
        free(firing);
}
