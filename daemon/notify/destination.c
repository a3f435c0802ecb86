#include "daemon/notify/destination.h"

#include "core/memory.h"
#include "core/text.h"
#include "daemon/system/clock.h"

#include <curl/curl.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_REQUEST_S = 30,
    POLL_MS = 50,
};

struct destination {
    CURLU *url;
    _Atomic double give_up_s;
};

/* The error leaves out the path, because a user may have put the URL itself there. */
static bool read_first_line(const char *path, char line[TEXT_BYTES], struct error *error)
{
    FILE *file = fopen(path, "re");
    line[0] = '\0';
    bool is_read = file && (fgets(line, TEXT_BYTES, file) || !ferror(file));
    if (!is_read)
        error_write(error, "cannot read the file: %s", strerror(errno));
    if (file)
        fclose(file);
    return is_read && (strlen(line) < TEXT_BYTES - 1 ||
                       error_set(error, "the first line is too long for an address"));
}

static bool parse_url(CURLU *url, const char *text, struct error *error)
{
    if (strncasecmp(text, "http://", strlen("http://")) != 0 &&
        strncasecmp(text, "https://", strlen("https://")) != 0)
        return error_set(error, "expected an address that starts with https:// or http://");
    CURLUcode code = curl_url_set(url, CURLUPART_URL, text, 0);
    return !code || error_set(error, "the address is not valid: %s", curl_url_strerror(code));
}

static bool read_url(CURLU *url, const struct notify_config *config, struct error *error)
{
    if (config->url[0] && config->url_file[0])
        return error_set(error, "[notify] takes url or url_file, but not both");
    if (config->url[0])
        return parse_url(url, config->url, error) || error_prefix(error, "[notify] url");
    if (!config->url_file[0])
        return error_set(error, "there is nowhere to post to; set url or url_file in [notify]");
    char line[TEXT_BYTES];
    return (read_first_line(config->url_file, line, error) &&
            parse_url(url, text_trim(line), error)) ||
           error_prefix(error, "[notify] url_file");
}

struct destination *destination_open(const struct notify_config *config, struct error *error)
{
    if (curl_global_init(CURL_GLOBAL_DEFAULT)) {
        error_write(error, "libcurl cannot start");
        return NULL;
    }
    struct destination *destination = NEW(struct destination);
    destination->url = curl_url();
    destination->give_up_s = INFINITY;
    if (read_url(destination->url, config, error))
        return destination;
    destination_close(destination);
    return NULL;
}

void destination_close(struct destination *destination)
{
    if (!destination)
        return;
    curl_url_cleanup(destination->url);
    free(destination);
    curl_global_cleanup();
}

void destination_give_up_after(struct destination *destination, double seconds)
{
    destination->give_up_s = fmin(destination->give_up_s, clock_steady_s(system_clock) + seconds);
}

static size_t discard(const char *data, size_t size, size_t count, void *user)
{
    (void)data;
    (void)user;
    return size * count;
}

/* This is curl_easy_perform, but for giving up promptly when it is told to. */
static CURLcode perform(const struct destination *destination, CURL *request)
{
    CURLM *multi = curl_multi_init();
    curl_multi_add_handle(multi, request);
    int count;
    while (!curl_multi_perform(multi, &count) && count &&
           clock_steady_s(system_clock) < destination->give_up_s)
        curl_multi_poll(multi, NULL, 0, POLL_MS, NULL);
    const CURLMsg *outcome = curl_multi_info_read(multi, &count);
    CURLcode code = outcome ? outcome->data.result : CURLE_OPERATION_TIMEDOUT;
    curl_multi_remove_handle(multi, request);
    curl_multi_cleanup(multi);
    return code;
}

/* The status decides even if the rest of the answer was lost, or the post would be sent twice. */
static struct attempt judge(CURL *request, CURLcode code)
{
    long status = 0;
    curl_off_t retry_after_s = 0;
    curl_easy_getinfo(request, CURLINFO_RESPONSE_CODE, &status);
    curl_easy_getinfo(request, CURLINFO_RETRY_AFTER, &retry_after_s);
    struct attempt attempt = {POSTING_FAILED, .retry_after_s = (double)retry_after_s};
    if (status < 200) {
        error_write(&attempt.cause, "%s", curl_easy_strerror(code));
    } else if (status < 300) {
        attempt.delivery = POSTING_DONE;
    } else if (status == 408 || status == 429 || status >= 500) {
        error_write(&attempt.cause, "the server is busy or out of order (HTTP %ld)", status);
    } else {
        attempt.delivery = POSTING_REFUSED;
        error_write(&attempt.cause,
                    "the server refused it (HTTP %ld); check the address and format in [notify]",
                    status);
    }
    return attempt;
}

/* By default libcurl verifies certificates, and follows no redirection. */
struct attempt destination_send(struct destination *destination, const struct post_part *part)
{
    struct curl_slist *headers = curl_slist_append(NULL, part->type_header);
    if (part->title_header)
        headers = curl_slist_append(headers, part->title_header);
    CURL *request = curl_easy_init();
    curl_easy_setopt(request, CURLOPT_CURLU, destination->url);
    curl_easy_setopt(request, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(request, CURLOPT_POSTFIELDS, part->body);
    curl_easy_setopt(request, CURLOPT_USERAGENT, "squeakd/" SQUEAKD_VERSION);
    curl_easy_setopt(request, CURLOPT_WRITEFUNCTION, discard);
    curl_easy_setopt(request, CURLOPT_TIMEOUT, (long)MAX_REQUEST_S);
    curl_easy_setopt(request, CURLOPT_NOSIGNAL, 1L);
    /* Otherwise giving up would wait for a name server that does not answer. */
    curl_easy_setopt(request, CURLOPT_QUICK_EXIT, 1L);
    struct attempt attempt = judge(request, perform(destination, request));
    curl_easy_cleanup(request);
    curl_slist_free_all(headers);
    return attempt;
}
