#include "daemon/notify/post.h"

#include "daemon/system/clock.h"

#include <math.h>

enum {
    MAX_AWAITED_FAILURES = 5,
};
static const double min_wait_s = 1; /* Slack takes one post a second. */
static const double max_backoff_s = 300;
static const double max_retry_after_s = 3600;
static const double max_awaited_s = 60;

bool notify_is_on(const struct notify_config *config)
{
    return config->url[0] || config->url_file[0];
}

bool notify_check(const struct notify_config *config, struct error *error)
{
    if (!notify_is_on(config))
        return true;
    struct destination *destination = destination_open(config, error);
    bool is_valid = destination;
    destination_close(destination);
    return is_valid;
}

/* The wait doubles with each failure, and is at least what the server asks for. */
struct attempt post_try(struct post *post, struct destination *destination)
{
    struct attempt attempt = destination_send(destination, &post->parts.items[post->n_sent]);
    post->n_sent += attempt.delivery == POSTING_DONE;
    post->wait_s = min_wait_s;
    if (attempt.delivery == POSTING_FAILED)
        post->wait_s = fmax(fmin(ldexp(min_wait_s, post->n_failures++), max_backoff_s),
                            fmin(attempt.retry_after_s, max_retry_after_s));
    else
        post->n_failures = 0;
    return attempt;
}

static bool send_all(struct post *post, struct destination *destination, struct error *error)
{
    for (;;) {
        struct attempt attempt = post_try(post, destination);
        if (post->n_sent == post->parts.n)
            return true;
        if (attempt.delivery == POSTING_REFUSED || post->n_failures == MAX_AWAITED_FAILURES ||
            post->wait_s > max_awaited_s) {
            *error = attempt.cause;
            return post->n_sent ? error_prefix(error, "posted only %zu of %zu parts", post->n_sent,
                                               post->parts.n)
                                : error_prefix(error, "cannot post");
        }
        thread_sleep(post->wait_s);
    }
}

bool notify_post_and_wait(const struct notify_config *config, const char *title, const char *text,
                          struct error *error)
{
    struct destination *destination = destination_open(config, error);
    if (!destination)
        return false;
    struct post post = {.parts = post_parts_of(config->format, title, text)};
    bool is_sent = send_all(&post, destination, error);
    post_parts_free(&post.parts);
    destination_close(destination);
    return is_sent;
}
