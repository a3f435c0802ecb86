#include "daemon/analysis/training.h"
#include "daemon/cli/command.h"
#include "daemon/cli/progress_bar.h"
#include "daemon/system/log.h"
#include "proto/json.h"

#include <stdio.h>
#include <stdlib.h>

static void print_json(const struct training_summary *summary)
{
    const struct validation *scores = &summary->validation;
    cJSON *json = cJSON_CreateObject();
    json_add_whole(json, "calls", summary->n_calls);
    json_add_rounded(json, "audio_s", summary->known_s, 1);
    json_add_rounded(json, "f1", scores->model.f1, 4);
    json_add_rounded(json, "strict_f1", scores->model.strict_f1, 4);
    json_add_rounded(json, "default_f1", scores->by_default.f1, 4);
    json_add_rounded(json, "default_strict_f1", scores->by_default.strict_f1, 4);
    json_add_whole(json, "types", summary->n_types);
    json_add_rounded(json, "type_agreement", summary->n_types ? summary->type_agreement : NAN, 4);
    cJSON_AddBoolToObject(json, "detects", summary->has_network);
    cJSON_AddBoolToObject(json, "written", summary->is_written);
    char *text = json_finish(json);
    puts(text);
    free(text);
}

static void print_table(const struct training_summary *summary)
{
    const struct validation *scores = &summary->validation;
    printf("%zu calls in %.0f s of audio\n%-24s%8s%12s\n", summary->n_calls, summary->known_s, "",
           "F1", "strict F1");
    printf("%-24s%8.3f%12.3f\n", "model, cross-validated", scores->model.f1,
           scores->model.strict_f1);
    printf("%-24s%8.3f%12.3f\n", "default detector", scores->by_default.f1,
           scores->by_default.strict_f1);
    if (summary->n_types)
        printf("%zu types, and %.1f%% of calls get their own, cross-validated\n", summary->n_types,
               100 * summary->type_agreement);
}

static enum exit_status run_plan(const struct training_plan *plan, bool as_json)
{
    struct error error;
    struct training_summary summary;
    bool is_trained = training_run(plan, &summary, &error);
    progress_bar_clear();
    if (!is_trained)
        return failed(&error);
    (as_json ? print_json : print_table)(&summary);
    fflush(stdout);
    if (!summary.is_written)
        return failed(&(struct error){
            "the model is worse than the default detector, and was not written. "
            "Keep to the default, or annotate more, above all where that goes wrong"});
    log_info("wrote %s%s", plan->out_path,
             summary.has_network ? ""
                                 : ", which only labels, since the default detector did better");
    return EXIT_OK;
}

static enum exit_status train(const struct invocation *invocation)
{
    struct progress_bar bar;
    progress_bar_start(&bar);
    struct training_plan plan = {.progress = &bar.progress,
                                 .out_path = option_text(invocation, "out"),
                                 .inputs = invocation->arguments,
                                 .n_inputs = invocation->n_arguments,
                                 .results = invocation->repeated,
                                 .n_results = invocation->n_repeated,
                                 .preset = option_text(invocation, "preset")};
    if (!plan.out_path || !plan.out_path[0] || (!plan.n_inputs && !plan.n_results))
        return wrong_call(invocation, "give --out FILE, and annotated recordings or --from DIR");
    struct error error;
    struct config *config = config_load(&invocation->config, CONFIG_IF_GIVEN, &error);
    plan.config = config;
    enum exit_status status =
        config &&
                table_times_parse(option_text(invocation, "table-times"), &plan.table_times,
                                  &error) &&
                option_number(invocation, "time-expansion", 1, 100, &plan.time_expansion, &error)
            ? run_plan(&plan, option_text(invocation, "json"))
            : misconfigured(&error);
    config_destroy(config);
    return status;
}

const struct command train_command = {
    .name = "train",
    .arguments = "--out FILE [RECORDING...]",
    .summary = "Learn a model of your own rig from annotated or proofread recordings",
    .details =
        "Each RECORDING is a file with a table of all its calls beside it, or a folder of such.\n"
        "Use the model with analyze --model, or a cage's key model.",
    .options = {{"out", "FILE", "where the model goes"},
                {"preset", "NAME",
                 "mouse (the default), mouse-pup, rat or finch; with --from, its own"},
                {"from", "DIR", "learn from the checked stretches of this result; may be repeated",
                 .repeats = true},
                {"time-expansion", "N", "the files play this many times too slowly"},
                {"table-times", "KIND",
                 "editor or true: the times in tables of slowed or T.WAV files"},
                {"json", NULL, "print the scores as one JSON object"}},
    .run = train};
