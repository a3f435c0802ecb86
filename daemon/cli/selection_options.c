#include "daemon/cli/selection_options.h"

#include "core/text.h"
#include "daemon/app/store_config.h"
#include "daemon/cli/progress_bar.h"
#include "daemon/system/log.h"
#include "daemon/system/zip.h"
#include "proto/timestamp.h"

#include <stdlib.h>
#include <time.h>

static bool read_time(const struct invocation *invocation, const char *name, double *time_s,
                      struct error *error)
{
    const char *text = option_text(invocation, name);
    return !text || timestamp_parse(text, time_s) ||
           error_set(error, "--%s is \"%.40s\", but must be like 2026-01-05 or 2026-01-05T19:00",
                     name, text);
}

static bool read_selection(const struct invocation *invocation, struct selection *selection,
                           struct error *error)
{
    selection->since_s = -INFINITY;
    selection->until_s = INFINITY;
    selection->trusts_file_times = option_text(invocation, "trust-file-times");
    selection->sheet_path = option_text(invocation, "metadata");
    selection->where = option_text(invocation, "where");
    return read_time(invocation, "since", &selection->since_s, error) &&
           read_time(invocation, "until", &selection->until_s, error);
}

static bool read_lights(const struct invocation *invocation, struct study *study,
                        struct error *error)
{
    const char *given = option_text(invocation, "lights");
    const char *configured = study->parts[0].config->lights;
    /* Many rooms are on a reversed cycle, so no times are assumed. */
    study->selection.lights = (struct lights){-1, -1};
    return (!given && !configured[0]) ||
           lights_parse(given ? given : configured, "--lights", &study->selection.lights, error);
}

static uint64_t hash_selection(const struct invocation *invocation)
{
    static const char *const names[] = {"metadata", "where", "since", "until", "lights"};
    uint64_t hash = 0;
    for (size_t i = 0; i < invocation->n_repeated; i++)
        hash = text_hash(hash + 1, invocation->repeated[i]);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *text = option_text(invocation, names[i]);
        hash = text_hash(hash + 1, text ? text : "");
    }
    return hash;
}

static bool is_zip(const char *path)
{
    return strlen(path) > strlen(".zip") &&
           strcasecmp(path + strlen(path) - strlen(".zip"), ".zip") == 0;
}

static bool write_outputs(struct study *study, const struct invocation *invocation,
                          struct output_kind kind, study_work_fn *work, struct error *error)
{
    kind.selection = hash_selection(invocation);
    study->outputs = output_set_begin(study->out_folder, kind);
    bool is_written = folder_make(study->out_folder, error) && work(study, invocation, error);
    is_written = output_set_finish(study->outputs, is_written, error);
    const char *out = option_text(invocation, "out");
    if (is_zip(out)) {
        is_written = is_written && folder_zip(study->out_folder, out, error);
        folder_remove(study->out_folder);
    }
    if (is_written)
        log_info("wrote %s", is_zip(out) ? out : study->written);
    return is_written;
}

/* Each has the settings that its store was made with. */
static bool configure_parts(const struct invocation *invocation, struct study *study,
                            struct error *error)
{
    for (size_t i = 0; i < study->n_parts; i++) {
        const char *from = invocation->n_repeated ? invocation->repeated[i] : NULL;
        struct study_part *part = &study->parts[i];
        part->config = config_load_for_store(
            &invocation->config, from ? CONFIG_IF_GIVEN : CONFIG_FOR_CLIENT, from, error);
        if (!part->config)
            return false;
        part->folder = from ? from : part->config->state_dir;
    }
    return true;
}

static enum exit_status run_study(struct study *study, const struct invocation *invocation,
                                  struct output_kind kind, study_work_fn *work)
{
    struct error error;
    if (!configure_parts(invocation, study, &error) || !read_lights(invocation, study, &error))
        return misconfigured(&error);
    if (!study_open(study, &error))
        return failed(&error);
    if (!study_select(study, &error))
        return misconfigured(&error);
    return write_outputs(study, invocation, kind, work, &error) ? EXIT_OK : failed(&error);
}

enum exit_status with_study(const struct invocation *invocation, struct selection selection,
                            struct output_kind kind, study_work_fn *work)
{
    struct error error;
    const char *out = option_text(invocation, "out");
    bool valid =
        read_selection(invocation, &selection, &error) &&
        (out || error_set(&error, "give --out DIR")) &&
        (is_zip(out) ? !file_exists(out) ||
                           error_set(&error, "%s is there already; choose another --out", out)
                     : study_check_out_folder(out, option_text(invocation, "force"), &error));
    if (!valid)
        return misconfigured(&error);
    size_t n_parts = invocation->n_repeated ? invocation->n_repeated : 1;
    char *folder = memory_format("%s%s", out, is_zip(out) ? PARTIAL_ENDING : "");
    if (is_zip(out))
        folder_remove(folder);
    struct progress_bar bar;
    progress_bar_start(&bar);
    progress_begin_stage(&bar.progress, STAGE_READING, 0);
    struct study study = {.parts = NEW_ARRAY(struct study_part, n_parts),
                          .n_parts = n_parts,
                          .out_folder = folder,
                          .progress = &bar.progress,
                          .selection = selection};
    enum exit_status status = run_study(&study, invocation, kind, work);
    study_close(&study);
    for (size_t i = 0; i < n_parts; i++)
        config_destroy(study.parts[i].config);
    free(study.parts);
    free(folder);
    return status;
}
