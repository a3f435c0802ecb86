#include "daemon/study/stages.h"

#include "daemon/page/page.h"

#include <stdlib.h>

/* Each module comes after those that it imports. */
static const char *const modules[] = {"api.js",
                                      "dom.js",
                                      "colours.js",
                                      "plot.js",
                                      "model.js",
                                      "figure.js",
                                      "charts.js",
                                      "map-figure.js",
                                      "report-data.js",
                                      "report-words.js",
                                      "report-cards.js",
                                      "report-design.js",
                                      "report-findings.js",
                                      "report-gallery.js",
                                      "report-maps.js",
                                      "report-triggers.js",
                                      "sample-words.js",
                                      "report-methods.js",
                                      "report.js"};

/* The modules become one script: their imports go, and their exports become its own names. */
static void write_module(FILE *out, const char *text)
{
    bool is_import = false;
    for (size_t length; *text; text += length) {
        length = strcspn(text, "\n") + 1;
        is_import |= strncmp(text, "import ", 7) == 0;
        size_t skipped = strncmp(text, "export ", 7) == 0 ? 7 : 0;
        if (!is_import)
            fwrite(text + skipped, 1, length - skipped, out);
        is_import &= !memchr(text, ';', length);
    }
}

bool report_page_write(struct study *study, const cJSON *data, struct error *error)
{
    struct output output;
    if (!study_open_output(study, "report.html", &output, error))
        return false;
    FILE *out = output.file;
    fprintf(out,
            "<!doctype html>\n"
            "<html lang=\"en\"><head><meta charset=\"utf-8\"><title>squeakd report</title>\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
            "img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'; "
            "require-trusted-types-for 'script'\">\n"
            "<style>%s</style></head><body><main></main>\n"
            "<noscript>This report needs JavaScript.</noscript>\n"
            "<script type=\"application/json\" id=\"data\">",
            embedded_find(page_files, "style.css")->text);
    char *json = cJSON_PrintUnformatted(data);
    for (const char *next = json; *next; next++) /* no name may end the script */
        *next == '<' ? fputs("\\u003c", out) : fputc(*next, out);
    free(json);
    fprintf(out, "</script>\n<script>%s</script>\n<script type=\"module\">\n",
            embedded_find(page_files, "d3.min.js")->text);
    for (size_t i = 0; i < COUNT_OF(modules); i++)
        write_module(out, embedded_find(page_files, modules[i])->text);
    fputs("</script></body></html>\n", out);
    snprintf(study->written, sizeof study->written, "%s/report.html", study->out_folder);
    return study_close_output(study, &output, error);
}
