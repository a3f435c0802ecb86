/* Writes numbers that have few decimals, many times faster than printf does. */
#pragma once

enum {
    MAX_DECIMAL_BYTES = 24,
};

/* These write scaled / 10^decimals, and return its end without terminating it. The second leaves
 * out the zeros at the end of the decimals. */
char *decimal_write(char *out, long long scaled, int decimals);
char *decimal_write_trimmed(char *out, long long scaled, int decimals);
