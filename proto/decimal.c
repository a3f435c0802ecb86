#include "proto/decimal.h"

#include <stdlib.h>

char *decimal_write(char *out, long long scaled, int decimals)
{
    if (scaled < 0)
        *out++ = '-';
    char digits[MAX_DECIMAL_BYTES];
    int n_digits = 0;
    for (scaled = llabs(scaled); scaled || n_digits <= decimals; scaled /= 10)
        digits[n_digits++] = (char)('0' + scaled % 10);
    while (n_digits--) {
        *out++ = digits[n_digits];
        if (n_digits && n_digits == decimals)
            *out++ = '.';
    }
    return out;
}

char *decimal_write_trimmed(char *out, long long scaled, int decimals)
{
    for (; decimals && scaled % 10 == 0; decimals--)
        scaled /= 10;
    return decimal_write(out, scaled, decimals);
}
