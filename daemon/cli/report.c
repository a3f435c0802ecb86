#include "daemon/study/report.h"
#include "daemon/cli/selection_options.h"
#include "daemon/store/calls.h"

static bool write_report(struct study *study, const struct invocation *invocation,
                         struct error *error)
{
    return report_write(study, option_text(invocation, "against"), error);
}

static enum exit_status report(const struct invocation *invocation)
{
    struct error error;
    struct selection selection = {.needs_animals = true,
                                  .group_keys = option_text(invocation, "by"),
                                  .along_key = option_text(invocation, "along"),
                                  .block_key = option_text(invocation, "block"),
                                  .animal_key = option_text(invocation, "animal"),
                                  .order = option_text(invocation, "order"),
                                  .around = option_text(invocation, "around"),
                                  .window_s = 10,
                                  .bout_gap_ms = USUAL_BOUT_GAP_MS};
    double first_min = 0;
    if (!option_number(invocation, "first", 0.001, 1e6, &first_min, &error) ||
        !option_number(invocation, "bin", 0.001, 1e8, &selection.bin_s, &error) ||
        !option_number(invocation, "window", 0.01, 86400, &selection.window_s, &error) ||
        !option_number(invocation, "bout-gap", 1, 1e6, &selection.bout_gap_ms, &error))
        return misconfigured(&error);
    selection.first_s = 60 * first_min;
    return with_study(invocation, selection, (struct output_kind){"report", "report"},
                      write_report);
}

const struct command report_command = {
    .name = "report",
    .arguments = "",
    .summary = "Write a page of figures, with the numbers of each as CSV",
    .details = "A KEY is cage, file, channel, trial, hour, day, phase, or one from your metadata.",
    .options = {SELECTION_OPTIONS,
                {"by", "KEY,...", "compare the groups of up to four keys, such as genotype,sex"},
                {"along", "KEY", "follow them along this ordered key, such as age or day"},
                {"block", "KEY", "animals that share this, such as litter, are not independent"},
                {"order", "VALUE,...",
                 "show these values or groups first; the first is the reference"},
                {"bin", "S", "the length of a bin of the time courses"},
                {"first", "MINUTES", "only so much of each trial or file"},
                {"animal", "KEY", "what tells animals apart: animal, or else the file or the cage"},
                {"bout-gap", "MS", "a longer silence ends a bout (250)"},
                {"around", "TEXT", "show calling around the marks that have this text"},
                {"window", "S",
                 "how far to either side of those marks, and of triggers' firings (10)"},
                {"against", "FILE", "compare sound and sequence with this exported dictionary"}},
    .run = report};
