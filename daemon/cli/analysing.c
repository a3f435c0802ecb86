#include "daemon/cli/analysing.h"

#include "core/numbers.h"
#include "daemon/analysis/plan.h"
#include "daemon/audio/result_clips.h"
#include "daemon/cli/progress_bar.h"
#include "daemon/engine/calls_file.h"
#include "daemon/proofreading/recording_audio.h"
#include "daemon/system/cores.h"
#include "daemon/system/log.h"
#include "proto/json.h"

#include <malloc.h>
#include <stdio.h>

enum {
    MAX_USUAL_JOBS = 8, /* each takes memory */
};

static void warn_of_gaps(double gaps_s, double audio_s, const char *cause)
{
    if (gaps_s > 0.05)
        log_warning("%.1f s (%.1f%%) %s, and do not count as time listened", gaps_s,
                    100 * gaps_s / audio_s, cause);
}

static void print_summary(const struct analysis_summary *summary, const char *folder,
                          bool wants_pulses, double taken_s)
{
    if (summary->n_known)
        log_info("%zu of the files %s there already", summary->n_known,
                 summary->n_known == 1 ? "was" : "were");
    log_info("%zu file%s, %.1f s of audio, in %.1f s (%.0f x real time)", summary->n_read,
             summary->n_read == 1 ? "" : "s", summary->audio_s, taken_s,
             summary->audio_s / taken_s);
    if (summary->n_types)
        log_info("%zu calls of %zu type%s%s: %s/" CALLS_FILE, summary->n_calls, summary->n_types,
                 summary->n_types == 1 ? "" : "s",
                 summary->is_provisional ? " (provisional, from so few distinct calls)" : "",
                 folder);
    else
        log_info("%zu calls: %s/" CALLS_FILE, summary->n_calls, folder);
    if (summary->n_overheard)
        log_info(
            "%zu more were overheard from a channel that had them louder, and count only there",
            summary->n_overheard);
    if (summary->n_in_gaps)
        log_info("%zu more lie in time that was not listened to, and do not count",
                 summary->n_in_gaps);
    if (summary->n_interference)
        log_info(
            "%zu taken back as pings, other interference, or the first copies from a neighbour",
            summary->n_interference);
    if (wants_pulses)
        log_info("%zu pulses", summary->n_pulses);
    if (summary->n_dictionaries > 1)
        log_info("each of the %zu birds has a dictionary of its own; "
                 "choose one with --dictionary NAME, by the bird's name",
                 summary->n_dictionaries);
    warn_of_gaps(summary->masked_s, summary->audio_s, "were masked by noise");
    warn_of_gaps(summary->faulty_s, summary->audio_s,
                 "were silent, stuck, only pulses or without ultrasound");
    warn_of_gaps(summary->skipped_s, summary->audio_s + summary->skipped_s,
                 "were skipped by the recorder");
    if (summary->n_guessed_starts)
        log_info("%zu file%s no start time, so the column \"time\" is empty there; "
                 "a column \"start\" in --metadata gives it",
                 summary->n_guessed_starts, summary->n_guessed_starts == 1 ? " has" : "s have");
    if (summary->n_lost_zones)
        log_warning("%zu of the start times lost their time zone, as after AudioMoth's splitter, "
                    "and were read from the names as local time; if the recorder kept UTC or "
                    "another zone, analyse again with TZ=UTC or that zone",
                    summary->n_lost_zones);
    if (summary->clips.n_over_quota)
        log_info("%zu clips are not kept, since there is room for only audio.quota_mb of them; "
                 "the rest are a fair sample of every cage, day and type",
                 summary->clips.n_over_quota);
    if (summary->clips.n_displaced)
        log_warning("%zu clips are not kept, since files of yours have their names",
                    summary->clips.n_displaced);
    if (summary->clips.n_unwritten)
        log_error("the clips of %zu calls could not be written; see above",
                  summary->clips.n_unwritten);
    if (summary->n_unread)
        log_error("%zu file%s could not be read in full; see above", summary->n_unread,
                  summary->n_unread == 1 ? "" : "s");
}

static cJSON *read_given_options(const struct invocation *invocation)
{
    cJSON *given = cJSON_CreateObject();
    for (const char *const *name = plan_options; *name; name++) {
        const char *text = option_text(invocation, *name);
        bool is_flag = strcmp(*name, "segments") == 0 || strcmp(*name, "sync-bit") == 0;
        if (text)
            cJSON_AddStringToObject(given, *name, is_flag ? "yes" : text);
    }
    return given;
}

/* Triggers of one cage are tried as that cage would hear the files, unless the command line says
 * how to hear them. */
static void take_options_of_cage(const struct invocation *invocation, cJSON *given)
{
    struct config *config = config_load(&invocation->config, CONFIG_IF_GIVEN, &(struct error){""});
    const struct cage_config *cage =
        config && config->n_triggers ? config_cage(config, config->triggers[0].cage) : NULL;
    for (size_t i = 0; cage && i < config->n_triggers; i++)
        cage = strcmp(config->triggers[i].cage, cage->name) == 0 ? cage : NULL;
    const char *preset = json_text(given, "preset");
    if (cage && (!preset || strcasecmp(preset, preset_names[cage->preset]) == 0)) {
        if (!preset && !json_text(given, "dictionary") && !json_text(given, "model"))
            json_add_text(given, "preset", preset_names[cage->preset]);
        if (cage->import[0] && !json_text(given, "dictionary"))
            json_add_text(given, "dictionary", cage->import);
        if (cage->model[0] && !json_text(given, "model"))
            json_add_text(given, "model", cage->model);
    }
    config_destroy(config);
}

/* Completes the plan from the result's own and the command line, and returns its configuration. */
static struct config *make_plan(const struct invocation *invocation, struct analysis_plan *plan,
                                const char *plan_folder, struct error *error)
{
    plan->n_cores = cores_given();
    double n_jobs = (double)size_min(plan->n_cores, MAX_USUAL_JOBS);
    if (!plan->is_merge && !option_number(invocation, "jobs", 1, 256, &n_jobs, error))
        return NULL;
    plan->n_jobs = (size_t)n_jobs;
    plan->options = plan_read(plan_folder, error);
    bool has_earlier = cJSON_GetArraySize(plan->options);
    if (!plan->options || !plan_amend(plan->options, plan->given, error))
        return NULL;
    plan->keeps_plan = has_earlier;
    struct paths inherited = plan_assignments(plan->options);
    struct config_sources sources = invocation->config;
    sources.inherited = inherited.items;
    sources.n_inherited = inherited.n;
    struct config *config = config_load(&sources, CONFIG_IF_GIVEN, error);
    paths_free(&inherited);
    return config;
}

static enum exit_status run_plan(struct analysis_plan plan)
{
    /* Clips pass from thread to thread, and memory that was given back would be asked for again. */
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
    mallopt(M_TRIM_THRESHOLD, 64 << 20);
    double began_s = clock_steady_s(system_clock);
    struct progress_bar bar;
    progress_bar_start(&bar);
    plan.progress = &bar.progress;
    struct error error;
    struct analysis *analysis = analysis_prepare(&plan, &error);
    if (!analysis)
        return misconfigured(&error);
    if (plan.keeps_plan) {
        char *words = plan_describe(plan.options);
        log_info("%s with%s", plan.is_merge ? "merging" : "analysing", words);
        free(words);
    }
    struct analysis_summary summary;
    bool is_done = analysis_run(analysis, &summary, &error);
    analysis_destroy(analysis);
    if (!is_done || !result_clips_sample(plan.folder, &plan.config->audio, recording_open_file,
                                         &summary.clips, &error))
        return failed(&error);
    print_summary(&summary, plan.folder,
                  json_text(plan.options, "sync-channel") || json_text(plan.options, "sync-bit"),
                  clock_steady_s(system_clock) - began_s);
    return summary.n_unread || summary.clips.n_unwritten ? EXIT_FAILED : EXIT_OK;
}

enum exit_status run_analysis(const struct invocation *invocation, struct analysis_plan plan,
                              const char *plan_folder)
{
    struct error error;
    cJSON *given = plan.is_merge ? cJSON_CreateObject() : read_given_options(invocation);
    if (!plan.is_merge && invocation->config.path)
        take_options_of_cage(invocation, given);
    plan.given = given;
    struct config *config = make_plan(invocation, &plan, plan_folder, &error);
    plan.config = config;
    enum exit_status status = config ? run_plan(plan) : misconfigured(&error);
    config_destroy(config);
    cJSON_Delete(plan.options);
    cJSON_Delete(given);
    return status;
}
