/* One firing, which the thread that fired and the output's own thread both hold. */
#pragma once
#include "daemon/output/output.h"

/* The caller has its one reference. */
struct firing *firing_create(double heard_s, double fired_s);
struct firing *firing_share(struct firing *firing);

/* Only the first outcome counts. `began_s` is read only if it was delivered. */
void firing_settle(struct firing *firing, enum delivery delivery, double began_s);
