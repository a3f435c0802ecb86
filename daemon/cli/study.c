/* The commands that turn a store into tables and figures. */
#include "daemon/analysis/results.h"
#include "daemon/cli/load.h"
#include "daemon/store/open.h"
#include "daemon/study/export.h"
#include "daemon/study/report.h"
#include "daemon/system/files.h"
#include "daemon/system/log.h"
#include "proto/timestamp.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define SELECTION_OPTIONS                                                                          \
    {"from", "FOLDER", "the output of analyze, or a state folder; by default the daemon's"},       \
        {"out", "DIR", "a new or empty folder"},                                                   \
        {"where", "KEY=VALUE,...", "only what has these, such as cage=a1,phase=dark"},             \
        {"since", "TIME", "such as 2026-01-05 or 2026-01-05T19:00, in local time"},                \
        {"until", "TIME", "up to but not including this"},                                         \
        {"lights", "ON-OFF", "in local time, for the phase (07:00-19:00)"},                        \
    {                                                                                              \
        "force", NULL, "write into a folder that is not empty"                                     \
    }

static bool read_time(const struct invocation *invocation, const char *name, double *time_s,
                      struct error *error)
{
    const char *text = option_text(invocation, name);
    return !text || timestamp_parse(text, time_s) ||
           error_set(error, "--%s is \"%.40s\", but must be like 2026-01-05 or 2026-01-05T19:00",
                     name, text);
}

static bool read_lights(const char *text, struct selection *selection, struct error *error)
{
    struct tm on = {0};
    struct tm off = {0};
    const char *rest = strptime(text ? text : "07:00-19:00", "%H:%M-", &on);
    rest = rest ? strptime(rest, "%H:%M", &off) : NULL;
    selection->lights_on_min = 60 * on.tm_hour + on.tm_min;
    selection->lights_off_min = 60 * off.tm_hour + off.tm_min;
    return (rest && !*rest && on.tm_min % 15 == 0 && off.tm_min % 15 == 0) ||
           error_set(error, "--lights must be like 07:00-19:00, in whole quarters of an hour");
}

static bool check_folder(const struct invocation *invocation, struct error *error)
{
    const char *folder = option_text(invocation, "out");
    if (!folder)
        return error_set(error, "give --out DIR");
    DIR *listing = opendir(folder);
    size_t n_entries = 0;
    while (listing && readdir(listing))
        n_entries++;
    if (listing)
        closedir(listing);
    if (results_has(folder, STORE_FILE))
        return error_set(error, "%s holds a store; choose another folder", folder);
    return n_entries <= 2 || option_text(invocation, "force") ||
           error_set(error, "%s is not empty; choose another folder, or give --force", folder);
}

/* Does what the two commands share, and then `work` on the opened study. */
static enum exit_status with_study(const struct invocation *invocation, struct selection selection,
                                   bool (*work)(struct study *, const void *, struct error *),
                                   const void *plan)
{
    struct error error;
    selection.since_s = -INFINITY;
    selection.until_s = INFINITY;
    selection.where = option_text(invocation, "where");
    const char *from = option_text(invocation, "from");
    struct config *config =
        read_time(invocation, "since", &selection.since_s, &error) &&
                read_time(invocation, "until", &selection.until_s, &error) &&
                read_lights(option_text(invocation, "lights"), &selection, &error) &&
                check_folder(invocation, &error)
            ? load_config(invocation, from ? CONFIG_IF_GIVEN : CONFIG_FOR_CLIENT, &error)
            : NULL;
    if (!config)
        return misconfigured(&error);
    struct study study = {.config = config,
                          .store_folder = from ? from : config->state_dir,
                          .out_folder = option_text(invocation, "out"),
                          .selection = selection};
    enum exit_status status = EXIT_FAILED;
    study.database = database_open_to_read(study.store_folder, &error);
    if (study.database && !study_make_selection(&study, &error))
        status = EXIT_WRONG_CALL;
    else if (study.database && folder_make(study.out_folder, &error) && work(&study, plan, &error))
        status = EXIT_OK;
    if (status != EXIT_OK)
        log_error("%s", error.message);
    database_close(study.database);
    config_destroy(config);
    return status;
}

static bool write_report(struct study *study, const void *against, struct error *error)
{
    return report_write(study, against, error);
}

static enum exit_status report(const struct invocation *invocation)
{
    struct error error;
    struct selection selection = {.group_key = option_text(invocation, "by"),
                                  .animal_key = option_text(invocation, "animal"),
                                  .bout_gap_ms = 250};
    if (!option_number(invocation, "bout-gap", 1, 1e6, &selection.bout_gap_ms, &error))
        return misconfigured(&error);
    return with_study(invocation, selection, write_report, option_text(invocation, "against"));
}

const struct command report_command = {
    .name = "report",
    .arguments = "",
    .summary = "Write a page of figures, with the numbers of each as CSV",
    .details = "A KEY is cage, file, channel, trial, hour, day, phase, or one from your metadata.",
    .options = {SELECTION_OPTIONS,
                {"by", "KEY", "compare the groups of this key"},
                {"animal", "KEY", "what tells animals apart: animal, or else the file or the cage"},
                {"bout-gap", "MS", "a longer silence ends a bout (250)"},
                {"against", "FILE", "match the types with those of this exported dictionary"}},
    .run = report};

static bool write_export(struct study *study, const void *invocation, struct error *error)
{
    return export_tables(study, option_text(invocation, "format"), error) &&
           (!option_text(invocation, "clips") || export_clips(study, error));
}

static enum exit_status export(const struct invocation *invocation) {
    if (!option_text(invocation, "format") ||
        !export_knows(option_text(
            invocation, "format"))) return wrong_call(invocation, "--format must be csv, jsonl, "
                                                                  "raven, audacity, mupet or das");
        return with_study(invocation, (struct selection){0}, write_export, invocation);
}

const struct command export_command = {
    .name = "export",
    .arguments = "",
    .summary = "Write the calls in another tool's format",
    .details = "A KEY is cage, file, channel, trial, hour, day, phase, or one from your metadata.",
    .options = {{"format", "NAME", "csv, jsonl, raven, audacity, mupet or das"},
                {"clips", NULL, "also write each call's audio, as WAV with GUANO metadata"},
                SELECTION_OPTIONS},
    .run = export};
