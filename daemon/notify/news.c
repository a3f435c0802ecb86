#include "daemon/notify/news.h"

#include <stdlib.h>
#include <time.h>

FILE *news_write(struct news *news)
{
    FILE *text = open_memstream(&news->text, &news->bytes);
    if (!text)
        abort();
    return text;
}

void news_print_time(FILE *text, double unix_s)
{
    struct tm local;
    char words[64];
    if (localtime_r(&(time_t){(time_t)unix_s}, &local) &&
        strftime(words, sizeof words, "%a %d %b %H:%M", &local))
        fputs(words, text);
}
