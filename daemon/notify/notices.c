#include "daemon/notify/notices.h"

#include "daemon/notify/forms.h"
#include "daemon/store/posted.h"
#include "proto/timestamp.h"

#include <string.h>

enum {
    MAX_NOTICES = 64,
    MAX_HEADING_BYTES = CAGE_BYTES + 48, /* It is the cage, time and kind before a notice's text. */
};

/* A post can be days late, so it has the notice's time. Returns false if the line does not fit. */
static bool print_notice(FILE *text, const struct message *notice)
{
    cJSON *json = cJSON_Parse(notice->text);
    const char *words = json_text(json, "text") ? json_text(json, "text") : "";
    size_t used = (size_t)ftell(text);
    bool fits = !used || used + MAX_HEADING_BYTES + strlen(words) <= MAX_PART_BYTES;
    if (fits) {
        fputs(notice->cage.name, text);
        double time_s;
        if (json_text(json, "time") && timestamp_parse(json_text(json, "time"), &time_s)) {
            fputs(", ", text);
            news_print_time(text, time_s);
        }
        const char *kind = json_text(json, "kind");
        fprintf(text, ", %s: %s\n", kind ? kind : "notice", words);
    }
    cJSON_Delete(json);
    return fits;
}

struct news notices_take_news(struct database *database, uint64_t *seq, uint64_t last_seq)
{
    struct news news = {0};
    struct message *notices[MAX_NOTICES];
    size_t n_read = stored_notices_to_post(database, *seq, last_seq, notices, MAX_NOTICES);
    if (!n_read) {
        *seq = last_seq;
        return news;
    }
    FILE *text = news_write(&news);
    size_t n_taken = 0;
    while (n_taken < n_read && print_notice(text, notices[n_taken]))
        *seq = notices[n_taken++]->seq;
    fclose(text);
    if (n_taken == 1)
        snprintf(news.subject, sizeof news.subject, "a notice about %s", notices[0]->cage.name);
    else
        snprintf(news.subject, sizeof news.subject, "%zu notices", n_taken);
    for (size_t i = 0; i < n_read; i++)
        message_release(notices[i]);
    return news;
}
