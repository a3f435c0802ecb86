/* What analyze and merge share: each completes a plan, runs it, and sums up the result. */
#pragma once
#include "daemon/analysis/analysis.h"
#include "daemon/cli/command.h"

/* The plan needs only its folder, inputs, sheet, sink and the fate of an earlier result. It sets
 * out from the options of the result in `plan_folder`, which may be NULL. */
enum exit_status run_analysis(const struct invocation *invocation, struct analysis_plan plan,
                              const char *plan_folder);
