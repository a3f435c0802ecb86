/* How a cage is, and that as the JSON of a status. */
#pragma once
#include "daemon/capture/cage.h"

struct cage_report {
    char name[CAGE_BYTES];
    struct source_config source;
    enum preset preset;
    struct live_dictionary *live; /* may be NULL */
    double coverage;              /* the share of its time that was listened to */
    struct cage_status status;
};

void json_add_cage_reports(cJSON *object, const struct cage_report *reports, size_t count);

/* Of another host's cage. Leaves the name and the lexicon alone, and makes what is wrong unknown.
 */
void cage_report_read(const cJSON *json, struct cage_report *report);
