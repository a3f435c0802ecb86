/* The first half of squeak_create, for a caller that adds to a listener's configuration. */
#pragma once
#include "config/config.h"
#include "core/listen/listener.h"

/* The listener's configuration points to the other two, so this must stay where it is. */
struct squeak_setup {
    struct cage_config cage;
    struct model *model; /* The caller frees it. It may be NULL. */
    struct listener_config listener;
};

bool squeak_setup_read(struct squeak_setup *setup, const struct squeak_options *options,
                       struct error *error);
