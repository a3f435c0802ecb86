/* Another host's cage, as a hub keeps it. Its calls get the hub's own ids and labels, and go to the
 * hub's learner and map like any others. */
#pragma once
#include "daemon/capture/cage_report.h"
#include "proto/relay.h"

struct remote_cage {
    char name[CAGE_BYTES];
    /* Of its latest recording. The origin is that one's id on its host, and 0 before the first. */
    uint64_t recording, origin;
    enum preset preset;
    char dictionary[2 * NAME_BYTES];
    bool has_joined;
    struct call_path call_path;
};

enum outcome {
    OUTCOME_TAKEN,
    OUTCOME_WRONG,
    OUTCOME_LATER, /* the fault is the hub's */
};

/* If it is taken, writes the record that saves it. The error is for the other outcomes. */
enum outcome remote_cage_take(struct remote_cage *cage, struct engine *engine,
                              struct relayed *relayed, struct transaction **transaction,
                              struct error *error);
