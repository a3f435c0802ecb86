/* A day of every cage in a screenful: coverage, calls against the usual, notices, faults, triggers
 * and disk. */
#pragma once
#include "daemon/store/overviews.h"

struct digest_options {
    const char *folder;
    const struct config *config; /* Its cages are listed even if they were never heard. */
    double now_s;
    /* With NaN it is of the last 24 hours, or in the output of analyze the last that were heard. */
    double from_s, to_s;
    /* It is the daemon's reply to `status`, a JSON null if none answers, or NULL if none was asked.
     */
    const cJSON *status;
};

struct digest {
    char *title, *text;
    cJSON *notices; /* This list has those that stood at any time of the day. */
};

bool digest_make(struct digest_options options, struct digest *digest, struct error *error);
void digest_free(struct digest *digest);
