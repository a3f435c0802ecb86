#include "config/dates.h"

#include "core/memory.h"

#include <math.h>

const char *date_parse_typed(const char *text, struct tm *date)
{
    static const char *const formats[] = {"%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y",
                                          "%d %b %Y", "%d-%b-%Y", "%b %d, %Y"};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        *date = (struct tm){0};
        const char *rest = strptime(text, formats[i], date);
        if (rest && date->tm_year > 0)
            return rest;
    }
    return NULL;
}

double day_parse_typed(const char *text)
{
    struct tm day;
    const char *rest = date_parse_typed(text, &day);
    int day_of_month = day.tm_mday;
    day.tm_isdst = -1;
    double midnight_s = (double)mktime(&day);
    /* mktime moves a day such as 30 February into the next month. */
    return rest && !*rest && midnight_s >= 0 && day.tm_mday == day_of_month ? midnight_s : NAN;
}

double midnight_near_s(double time_s, int n_days)
{
    struct tm day;
    localtime_r(&(time_t){(time_t)time_s}, &day);
    return (double)mktime(&(struct tm){.tm_year = day.tm_year,
                                       .tm_mon = day.tm_mon,
                                       .tm_mday = day.tm_mday + n_days,
                                       .tm_isdst = -1});
}
