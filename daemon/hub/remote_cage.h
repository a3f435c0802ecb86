/* Another host's cage, as a hub keeps it. Its calls get the hub's own ids, and then take the same
 * path as any others. */
#pragma once
#include "daemon/engine/call_path.h"
#include "daemon/hub/call_numbers.h"
#include "proto/cage_report.h"
#include "proto/relay.h"

struct remote_cage {
    struct remote_cage *next; /* of the same host */
    struct cage_id id;
    char name_on_host[NAME_BYTES];
    bool is_stored;

    /* Of its latest recording. The ids are 0 before the first. */
    uint64_t recording, recording_on_host;
    enum preset preset;
    char dictionary_name[2 * NAME_BYTES];
    bool has_path;
    struct call_path path;
    struct call_numbers numbers;

    /* Under the lock of the hosts. */
    struct cage_report report;
    bool is_shown;
};

enum outcome {
    OUTCOME_SAVED,
    OUTCOME_WRONG,
    OUTCOME_LATER, /* the fault is the hub's */
};

/* Saves what was relayed together with the transaction, which it takes over. With any other outcome
 * neither is saved, and the error says why. */
enum outcome remote_cage_take(struct remote_cage *cage, struct engine *engine,
                              struct relayed *relayed, struct transaction *transaction,
                              struct error *error);
