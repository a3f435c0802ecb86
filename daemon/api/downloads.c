#include "daemon/api/downloads.h"

#include "core/memory.h"
#include "core/text.h"

#include <stdio.h>
#include <string.h>

#define REPORT_OPTIONS " by along block order bin first animal bout-gap around window "
static const char selection_options[] = " where since until lights trust-file-times ";
static const char flags[] = " trust-file-times clips ";

static const struct download_kind kinds[] = {
    {"/report", "report", NULL, "out", "out/report.html", "text/html; charset=utf-8",
     REPORT_OPTIONS},
    {"/report.zip", "report", NULL, "report.zip", "report.zip", "application/zip", REPORT_OPTIONS},
    {"/calls.csv", "export", "csv", "out", "out/calls.csv", "text/csv; charset=utf-8", " "},
    {"/export.zip", "export", NULL, "export.zip", "export.zip", "application/zip",
     " format clips "},
};

const struct download_kind *download_kind_at(const char *route)
{
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (strcmp(route, kinds[i].route) == 0)
            return &kinds[i];
    return NULL;
}

cJSON *download_begin(const struct download_kind *kind)
{
    cJSON *download = cJSON_CreateObject();
    cJSON_AddStringToObject(download, "route", kind->route);
    cJSON_AddObjectToObject(download, "options");
    return download;
}

bool download_add_option(cJSON *download, const char *name, const char *value, struct error *error)
{
    const struct download_kind *kind = download_kind_at(json_text(download, "route"));
    cJSON *options = json_field(download, "options");
    if (!text_lists_word(kind->options, name) && !text_lists_word(selection_options, name))
        return error_set(error, "%s has no option \"%.40s\"; it takes%s%s", kind->route, name,
                         kind->options, selection_options + 1);
    if (json_field(options, name))
        return error_set(error, "%s is given twice", name);
    if (value && !value[0])
        return true;
    if (!text_lists_word(flags, name)) {
        if (value)
            cJSON_AddStringToObject(options, name, value);
    } else if (!value || text_lists_word(" yes true 1 ", value)) {
        cJSON_AddTrueToObject(options, name);
    } else if (!text_lists_word(" no false 0 ", value)) {
        return error_set(error, "%s must be yes or no", name);
    }
    return true;
}
