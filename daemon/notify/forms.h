/* Turns a title and plain text into the requests that ntfy or Slack takes. */
#pragma once
#include "config/config.h"

enum {
    /* This much text, once escaped, fits in one request beside a title. ntfy makes an attachment of
     * 4,096 bytes, and Slack advises at most 4,000 characters. */
    MAX_PART_BYTES = 3500,
};

struct post_part {
    const char *type_header;
    char *title_header; /* It is NULL if the title is in the body. */
    char *body;
};

struct post_parts {
    struct post_part *items;
    size_t n, capacity;
};

/* There is at least one. Long text is cut between lines, and its parts' titles are numbered. The
 * service shows any text as it is: nothing in it becomes a header, a mention or markup. */
struct post_parts post_parts_of(enum notify_format format, const char *title, const char *text);
void post_parts_free(struct post_parts *parts);
