#include "daemon/audio/samples.h"

#include "core/memory.h"
#include "tests/support/check.h"

TEST(a_sample_comes_back_in_every_format_and_full_scale_does_not_wrap)
{
    static const enum sample_format formats[] = {FORMAT_S16LE, FORMAT_S24LE, FORMAT_S32LE,
                                                 FORMAT_F32LE};
    static const float samples[] = {-1, -0.3F, 0, 0.001F, 0.5F, 1};
    for (size_t f = 0; f < COUNT_OF(formats); f++)
        for (size_t i = 0; i < COUNT_OF(samples); i++) {
            uint8_t bytes[4];
            float decoded;
            sample_encode(formats[f], samples[i], bytes);
            samples_decode(formats[f], bytes, 1, &decoded);
            assert_near(decoded, samples[i], formats[f] == FORMAT_S16LE ? 0x1p-15 : 0x1p-23);
        }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sample_comes_back_in_every_format_and_full_scale_does_not_wrap),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
