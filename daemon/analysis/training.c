#include "daemon/analysis/training.h"

#include "config/settings.h"
#include "core/dictionary/teaching.h"
#include "core/memory.h"
#include "core/text.h"
#include "daemon/analysis/training_sources.h"
#include "daemon/system/files.h"

#include "daemon/system/log.h"
#include "proto/fields.h"
#include "proto/model_file.h"

#include <stdlib.h>
#include <string.h>

enum {
    FEW_CALLS = 5,
};
/* If more are left unnamed, the names are only notes on a few calls, and no types for the rest. */
static const double min_typed_share = 0.5;

static bool check_amount(const struct training_data *data, struct error *error)
{
    if (data->n_calls >= MIN_TRAINING_CALLS)
        return true;
    size_t n_more = MIN_TRAINING_CALLS - data->n_calls;
    char more_audio[80] = "";
    if (data->n_calls)
        snprintf(more_audio, sizeof more_audio, ", or about %.0f s more of such audio",
                 ceil(data->known_s * (double)n_more / (double)data->n_calls));
    return error_set(error,
                     "too little to train on: %zu calls in %.0f s that are annotated or checked. "
                     "It needs at least %zu more calls%s",
                     data->n_calls, data->known_s, n_more, more_audio);
}

static bool check_names(const struct vocabulary *types, struct error *error)
{
    for (size_t i = 0; i < types->n; i++)
        if (!is_type_name(types->words[i]))
            return error_set(
                error,
                "the type \"%.40s\" needs a name of up to %d bytes, in UTF-8 and on one line",
                types->words[i], TYPE_NAME_BYTES - 1);
    return true;
}

/* So that a slip of typing, or a name that was meant as a note, is seen. */
static void log_types(const struct training_data *data)
{
    for (size_t type = 0; type < data->types.n; type++) {
        size_t n_calls = 0;
        for (size_t i = 0; i < data->typed_calls.n; i++)
            n_calls += data->typed_calls.calls[i]->match.label == (int)type + 1;
        log_info("type \"%s\": %zu%s", data->types.words[type], n_calls,
                 n_calls < FEW_CALLS ? ", which is too few to learn it well" : " calls");
    }
}

/* The text of a dictionary file, or NULL if the calls have no types. */
static char *teach_types(const struct training *training, struct training_summary *summary)
{
    const struct training_data *data = &training->data;
    int n_types = (int)data->types.n;
    bool has_enough = (double)data->typed_calls.n >=
                      min_typed_share * fmin((double)data->n_calls, MAX_TYPED_CALLS);
    if (n_types > 1 && training->has_several_birds) {
        log_warning("the model will label nothing, since each bird has types of its own");
        return NULL;
    }
    if (n_types > MAX_TYPES || (n_types > 1 && !has_enough))
        log_warning("the model will label nothing, since %s",
                    n_types > MAX_TYPES ? "there are over 200 names"
                                        : "fewer than half the calls have a name");
    if (n_types < 2 || n_types > MAX_TYPES || !has_enough)
        return NULL;
    enum shaping shaping =
        config_learning(&training->plan->config->dictionary, training->cage.detector.kind).shaping;
    summary->n_types = data->types.n;
    log_types(data);
    summary->type_agreement = teaching_validate(&data->typed_calls, n_types, shaping, N_FOLDS);
    struct dictionary *dictionary = dictionary_teach(&data->typed_calls, n_types, shaping);
    struct curation curation = {.types = NEW_ARRAY(struct type_curation, data->types.n),
                                .n_types = data->types.n};
    uint64_t hash = bytes_hash(0, dictionary->prototype_levels,
                               dictionary->prototypes.n * dictionary->prototypes.dimensions);
    for (int i = 0; i < n_types; i++) {
        curation.types[i] = (struct type_curation){.label = i + 1, .announced_as = i + 1};
        snprintf(curation.types[i].name, TYPE_NAME_BYTES, "%s", data->types.words[i]);
        hash = text_hash(hash, data->types.words[i]);
    }
    snprintf(dictionary->id, sizeof dictionary->id, "model-%08x", (uint32_t)hash);
    char *text =
        dictionary_file_write(dictionary, (enum preset)training->cage.preset, &curation, NULL);
    curation_free(&curation);
    dictionary_release(dictionary);
    return text;
}

static void count_fold(void *progress)
{
    progress_advance(progress, 1);
}

static bool train_and_write(const struct training *training, struct training_summary *summary,
                            struct error *error)
{
    struct output output;
    if (!output_open(&output, training->plan->out_path, error))
        return false;
    const struct training_data *data = &training->data;
    struct progress *progress = training->plan->progress;
    progress_begin_stage(progress, STAGE_TRAINING, N_FOLDS);
    struct model *model = NEW(struct model);
    *summary = (struct training_summary){
        .n_calls = data->n_calls,
        .known_s = data->known_s,
        .validation = model_train(model, training->cage.detector.kind, data->lessons,
                                  data->n_lessons, (struct fold_listener){count_fold, progress})};
    char *types = teach_types(training, summary);
    summary->has_network = model->kind == MODEL_NETWORK;
    summary->is_written = summary->has_network || types;
    char *text = model_file_write(model, &training->cage, types);
    fprintf(output.file, "%s\n", text);
    free(text);
    free(types);
    free(model);
    return output_close(&output, summary->is_written, error) || !summary->is_written;
}

/* A slip of the hand, as in "--out *.wav", must not cost a recording. */
static bool check_out_path(const char *path, struct error *error)
{
    char *text = file_exists(path) ? file_read(path, MAX_MODEL_BYTES, NULL, error) : NULL;
    bool is_free = !file_size(path) || (text && strstr(text, "\"squeakd model\""));
    free(text);
    return is_free ||
           error_set(error, "%s is there already, and is not a model; choose another --out", path);
}

bool training_run(const struct training_plan *plan, struct training_summary *summary,
                  struct error *error)
{
    struct training training = {.plan = plan, .cage = cage_config_default("files")};
    bool is_done =
        check_out_path(plan->out_path, error) &&
        (!plan->preset || setting_parse(section_setting(cage_section, "preset"), plan->preset,
                                        &training.cage, error)) &&
        cage_config_resolve(&training.cage, plan->config, error) &&
        training_add_results(&training, error) && training_add_annotated_files(&training, error) &&
        check_amount(&training.data, error) && check_names(&training.data.types, error) &&
        train_and_write(&training, summary, error);
    training_data_free(&training.data);
    return is_done;
}
