/* The report as one HTML file that needs no other: its data, the page's style and its scripts. */
#pragma once
#include <stdio.h>

/* `data` is JSON. */
void report_page_write(FILE *out, const char *data);
