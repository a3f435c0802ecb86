#include "daemon/cli/analysing.h"

#include <stdio.h>

static void print_event(void *user, struct message *message)
{
    (void)user;
    puts(message->text);
    message_release(message);
}

static enum exit_status analyze(const struct invocation *invocation)
{
    struct analysis_plan plan = {
        .folder = option_text(invocation, "out"),
        .inputs = invocation->arguments,
        .n_inputs = invocation->n_arguments,
        .sheet_path = option_text(invocation, "metadata"),
        .stream_name = option_text(invocation, "name") ? option_text(invocation, "name") : "stdin",
        .earlier = option_text(invocation, "add")     ? EARLIER_ADDED_TO
                   : option_text(invocation, "force") ? EARLIER_REPLACED
                                                      : EARLIER_REFUSED,
        .sink = {.publish = option_text(invocation, "json") ? print_event : NULL},
    };
    if (!plan.folder || !plan.folder[0] || (!plan.n_inputs && !option_text(invocation, "force")))
        return wrong_call(invocation, "give --out DIR, and at least one file or folder");
    if (!plan.stream_name[0])
        return wrong_call(invocation, "--name is empty");
    if (option_text(invocation, "add") && option_text(invocation, "force"))
        return wrong_call(invocation, "give --add or --force, and not both");
    bool keeps_plan = plan.earlier != EARLIER_REFUSED && !option_text(invocation, "reset");
    return run_analysis(invocation, plan, keeps_plan ? plan.folder : NULL);
}

const struct command analyze_command = {
    .name = "analyze",
    .arguments = "--out DIR FILE...",
    .summary = "Find and label the calls in sound files or folders",
    .details = "The files are one cage, in the order given. DIR gets calls.csv, a store and clips.",
    .options =
        {{"out", "DIR", "where the results go"},
         {"preset", "NAME", "mouse (the default), mouse-pup, rat or finch"},
         {"segments", NULL, "take the calls from the table beside each file, NAME.labels.csv"},
         {"json", NULL, "print the events as the socket would carry them"},
         {"metadata", "SHEET.csv", "a column \"file\", and others such as animal and group"},
         {"channel", "N", "only this one, and not all"},
         {"sync-channel", "N", "store the pulses on this channel, and do not listen to it"},
         {"sync-bit", NULL, "store the pulses in the lowest bit of the samples, as from Avisoft"},
         {"time-expansion", "N", "the files play this many times too slowly"},
         {"table-times", "KIND", "editor or true: the times in tables of slowed or T.WAV files"},
         {"dictionary", "FILE", "label with this exported dictionary, and learn none"},
         {"model", "FILE", "detect with this model from train, and label with its types"},
         {"name", "FILE", "what to call the WAV stream that is read for the FILE \"-\""},
         {"jobs", "N", "search so many files at once; by default one for each core given, up to 8"},
         {"add", NULL, "add to the result in DIR those files that it lacks"},
         {"force", NULL, "analyse anew, and keep the plan and your changes; needs no FILE"},
         {"reset", NULL, "with those two: take no option or setting from the result"}},
    .run = analyze};
