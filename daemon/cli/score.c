/* Compares the calls of a run with the user's own annotations. */
#include "core/numbers.h"
#include "daemon/analysis/annotation_match.h"
#include "daemon/analysis/results.h"
#include "daemon/cli/command.h"

#include <stdio.h>
#include <stdlib.h>

struct score {
    double n_reference, n_found, precision, recall, f1;
    double onset_error_ms, offset_error_ms, onset_bias_ms, offset_bias_ms;
    double v_measure;
};

static void median_errors(const struct annotation_match *matched, bool of_offsets, double *error_ms,
                          double *bias_ms)
{
    float *signed_ms = NEW_ARRAY(float, matched->n_matches);
    float *absolute_ms = NEW_ARRAY(float, matched->n_matches);
    for (size_t i = 0; i < matched->n_matches; i++) {
        signed_ms[i] = (float)(1e3 * (of_offsets ? matched->matches[i].offset_error_s
                                                 : matched->matches[i].onset_error_s));
        absolute_ms[i] = fabsf(signed_ms[i]);
    }
    *error_ms = matched->n_matches ? vector_quantile(absolute_ms, matched->n_matches, 0.5) : NAN;
    *bias_ms = matched->n_matches ? vector_quantile(signed_ms, matched->n_matches, 0.5) : NAN;
    free(signed_ms);
    free(absolute_ms);
}

static struct score score_of(const struct annotation_match *matched,
                             const struct annotations *calls)
{
    double n_matches = (double)matched->n_matches;
    struct score score = {.n_reference = (double)matched->n_reference,
                          .n_found = (double)matched->n_found};
    score.precision = n_matches / score.n_found;
    score.recall = n_matches / score.n_reference;
    score.f1 = 2 * n_matches / (score.n_found + score.n_reference);
    median_errors(matched, false, &score.onset_error_ms, &score.onset_bias_ms);
    median_errors(matched, true, &score.offset_error_ms, &score.offset_bias_ms);

    struct vocabulary labels = {0};
    int *types = NEW_ARRAY(int, calls->n);
    for (size_t i = 0; i < calls->n; i++)
        types[i] = vocabulary_index(&labels, calls->items[i].label);
    score.v_measure = annotation_match_v_measure(matched, types);
    free(types);
    vocabulary_free(&labels);
    return score;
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
        {"onset_error_ms", "median onset error, ms", score->onset_error_ms, 2},
        {"offset_error_ms", "median offset error, ms", score->offset_error_ms, 2},
        {"onset_bias_ms", "median onset lateness, ms", score->onset_bias_ms, 2},
        {"offset_bias_ms", "median offset lateness, ms", score->offset_bias_ms, 2},
        {"v_measure", "V-measure of the types", score->v_measure, 4},
    };
    cJSON *json = cJSON_CreateObject();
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
    struct run_calls run;
    struct annotation_match matched = {0};
    bool is_well = run_calls_read(invocation->arguments[0], &run, &error) &&
                   annotation_match_gather(&run, invocation->arguments + 1,
                                           invocation->n_arguments - 1, &matched, &error) &&
                   (matched.n_tables ||
                    error_set(&error, "no annotations lie beside the recordings; name them"));
    if (is_well) {
        struct score result = score_of(&matched, &run.calls);
        print_score(&result, option_text(invocation, "json"));
    }
    annotation_match_free(&matched);
    run_calls_free(&run);
    return is_well ? EXIT_OK : failed(&error);
}

const struct command score_command = {
    .name = "score",
    .arguments = "RUN [ANNOTATIONS...]",
    .summary = "Compare a run with your own annotations",
    .details =
        "RUN is the output folder of analyze, or a calls.csv. Annotations are files or folders of\n"
        "NAME.labels.csv (onset_s, offset_s, label), Raven selection tables or Audacity labels, each\n"
        "named after its recording. Without any, they are looked for beside the recordings.",
    .options = {{"json", NULL, "print one JSON object"}},
    .run = score};
