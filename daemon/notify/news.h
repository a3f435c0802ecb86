/* Something for the daemon to post. */
#pragma once
#include <stdio.h>

/* Starts as all zeros, which is no news. */
struct news {
    char subject[128];
    char *text;
    size_t bytes; /* of the text */
};

/* The text is what is written to the result, once that is flushed or closed. */
FILE *news_write(struct news *news);

/* Writes a local time, as in "Sat 02 Jan 14:05". */
void news_print_time(FILE *text, double unix_s);
