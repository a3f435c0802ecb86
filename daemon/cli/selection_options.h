/* The options that report and export share, and the study that they open. */
#pragma once
#include "daemon/cli/command.h"
#include "daemon/study/study.h"

#define SELECTION_OPTIONS                                                                          \
    {"from", "FOLDER",                                                                             \
     "the output of analyze, or a state folder; by default the daemon's; may be repeated",         \
     .repeats = true},                                                                             \
        {"metadata", "SHEET.csv", "more keys for each file, or for each animal or cage"},          \
        {"out", "DIR", "a new or empty folder, or a new file NAME.zip"},                           \
        {"where", "KEY=VALUE,...", "only such time or calls, as in cage=a1,day!=3,snr_db>9"},      \
        {"since", "TIME", "such as 2026-01-05 or 2026-01-05T19:00, in local time"},                \
        {"until", "TIME", "up to but not including this"},                                         \
        {"trust-file-times", NULL,                                                                 \
         "files that tell no start ended at their time of modification"},                          \
        {"lights", "ON-OFF", "in local time, for the phase (by default as configured)"},           \
    {                                                                                              \
        "force", NULL, "write into a folder that is not empty, in place of what this wrote there"  \
    }

typedef bool study_work_fn(struct study *study, const struct invocation *invocation,
                           struct error *error);

/* Completes the selection from those options, and does the work on the opened study. `kind` has
 * the command and the format of what the work writes. */
enum exit_status with_study(const struct invocation *invocation, struct selection selection,
                            struct output_kind kind, study_work_fn *work);
