#include "daemon/analysis/score.h"
#include "core/memory.h"
#include "daemon/cli/command.h"
#include "proto/json.h"

#include <stdio.h>
#include <stdlib.h>

static void add_errors(cJSON *json, const struct score_errors *errors, bool prints)
{
    cJSON *list = cJSON_AddArrayToObject(json, "errors");
    for (size_t i = 0; i < errors->n; i++) {
        const struct score_error *error = &errors->items[i];
        utf8_repair(error->file);
        cJSON *item = json_append_object(list);
        json_add_text(item, "error", score_error_names[error->kind]);
        json_add_text(item, "file", error->file);
        json_add_whole(item, "channel", (uint64_t)error->channel);
        json_add_rounded(item, "onset_s", error->interval.onset_s, 6);
        json_add_rounded(item, "offset_s", error->interval.offset_s, 6);
        if (prints)
            printf("%-6s%10.3f to %.3f s  %s, channel %d\n", score_error_names[error->kind],
                   error->interval.onset_s, error->interval.offset_s, error->file, error->channel);
    }
    if (prints && errors->n)
        putchar('\n');
}

static void print_score(const struct score *score, bool as_json)
{
    const struct {
        const char *key, *title;
        double value;
        int decimals;
    } rows[] = {
        {"reference", "annotated calls", score->n_reference, 0},
        {"found", "detected calls", score->n_found, 0},
        {"precision", "precision", score->precision, 4},
        {"recall", "recall", score->recall, 4},
        {"f1", "F1", score->f1, 4},
        {"strict_f1", "strict F1, within 10 ms", score->strict_f1, 4},
        {"onset_error_ms", "median onset error, ms", score->onset_error_ms, 2},
        {"offset_error_ms", "median offset error, ms", score->offset_error_ms, 2},
        {"onset_bias_ms", "median onset lateness, ms", score->onset_bias_ms, 2},
        {"offset_bias_ms", "median offset lateness, ms", score->offset_bias_ms, 2},
        {"v_measure", "V-measure of the types", score->v_measure, 4},
    };
    cJSON *json = cJSON_CreateObject();
    /* First, so that the figures stay on the screen. */
    add_errors(json, &score->errors, !as_json);
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        json_add_rounded(json, rows[i].key, rows[i].value, rows[i].decimals);
        if (!as_json && !isnan(rows[i].value))
            printf("%-28s%.*f\n", rows[i].title, rows[i].decimals, rows[i].value);
    }
    char *text = json_finish(json);
    if (as_json)
        puts(text);
    free(text);
}

static enum exit_status score(const struct invocation *invocation)
{
    if (!invocation->n_arguments)
        return wrong_call(invocation, "name the output folder of analyze, or its calls.csv");
    struct error error;
    enum table_times table_times;
    if (!table_times_parse(option_text(invocation, "table-times"), &table_times, &error))
        return misconfigured(&error);
    struct score result;
    if (!score_run(invocation->arguments[0], invocation->arguments + 1, invocation->n_arguments - 1,
                   table_times, &result, &error))
        return failed(&error);
    print_score(&result, option_text(invocation, "json"));
    score_errors_free(&result.errors);
    return EXIT_OK;
}

const struct command score_command = {
    .name = "score",
    .arguments = "RUN [ANNOTATIONS...]",
    .summary = "Compare a run with your own annotations",
    .details =
        "RUN is the output folder of analyze, or a calls.csv. Annotations are files or folders of\n"
        "NAME.labels.csv (onset_s, offset_s, label), or tables of Raven, Audacity, DAS,\n"
        "DeepSqueak, MUPET or Avisoft, each named after its recording. Without any, they are\n"
        "looked for beside the recordings.",
    .options = {{"table-times", "KIND",
                 "editor or true: the times in tables of slowed or T.WAV files"},
                {"json", NULL, "print one JSON object"}},
    .run = score};
