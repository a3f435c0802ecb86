#include "core/text.h"
#include "daemon/cli/analysing.h"
#include "daemon/system/files.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_LIST_BYTES = 256 << 20,
};

/* A command line cannot hold the results of a whole archive. */
static bool add_listed(struct paths *results, const char *path, struct error *error)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    char *text = file_read(path, MAX_LIST_BYTES, NULL, error);
    char *rest =
        text && text_starts_with(text, byte_order_mark) ? text + strlen(byte_order_mark) : text;
    for (const char *line; (line = strsep(&rest, "\r\n"));)
        if (line[strspn(line, " \t")])
            paths_append(results, line);
    bool is_read = text;
    free(text);
    return is_read;
}

static enum exit_status merge_results(const struct invocation *invocation,
                                      const struct paths *results)
{
    struct analysis_plan plan = {
        .folder = option_text(invocation, "out"),
        .inputs = results->items,
        .n_inputs = results->n,
        .is_merge = true,
        .assignments = invocation->config.assignments,
        .n_assignments = invocation->config.n_assignments,
        .sheet_path = option_text(invocation, "metadata"),
        .earlier = option_text(invocation, "force") ? EARLIER_REPLACED : EARLIER_REFUSED,
    };
    if (!plan.folder || !plan.folder[0] || !plan.n_inputs)
        return wrong_call(invocation, "give --out DIR, and at least one result of analyze");
    return run_analysis(invocation, plan, plan.inputs[0]);
}

static enum exit_status merge(const struct invocation *invocation)
{
    struct paths results = {0};
    for (size_t i = 0; i < invocation->n_arguments; i++)
        paths_append(&results, invocation->arguments[i]);
    struct error error;
    const char *list = option_text(invocation, "list");
    enum exit_status status = !list || add_listed(&results, list, &error)
                                  ? merge_results(invocation, &results)
                                  : misconfigured(&error);
    paths_free(&results);
    return status;
}

const struct command merge_command = {
    .name = "merge",
    .arguments = "--out DIR RESULT...",
    .summary = "Make one result, with one dictionary, of several",
    .details = "The results are folders from analyze or merge. They are left as they are.",
    .options = {{"out", "DIR", "where the merged result goes"},
                {"list", "FILE", "also take the results that this file names, one on each line"},
                {"metadata", "SHEET.csv", "give the files these keys, as analyze does"},
                {"force", NULL, "replace the result in DIR, and keep your changes to it"}},
    .run = merge};
