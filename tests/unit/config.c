#include "config/parse.h"
#include "config/settings.h"
#include "core/memory.h"
#include "tests/support/check.h"

#include <stdlib.h>

static struct config *parse(const char *text, struct error *error)
{
    struct config *config = config_create();
    if (config_parse(config, "my.ini", text, strlen(text), error) &&
        config_finish(config, "my.ini", error))
        return config;
    config_destroy(config);
    return NULL;
}

TEST(every_default_is_allowed_and_prints_as_it_is_typed)
{
    struct config *config = config_create();
    struct trigger_config trigger = {0};
    struct output_config output = {0};
    section_set_defaults(trigger_section, &trigger);
    section_set_defaults(output_section, &output);
    for (const struct section *section = detection_section; section->name; section++)
        for (const struct setting *setting = section->settings; setting->key; setting++) {
            char value[TEXT_BYTES];
            void *base = section == trigger_section  ? (void *)&trigger
                         : section == output_section ? (void *)&output
                                                     : (char *)config + section->offset;
            setting_value(setting, base, value, sizeof value);
            assert_string_equal(value, setting->initial ? setting->initial : "");
            assert_true(!setting->initial ||
                        setting_parse(setting, value, base, &(struct error){0}));
        }
    config_destroy(config);
}

TEST(files_as_people_type_them_mean_the_same)
{
    static const char *const texts[] = {
        "[cage a1]\ndevice = hw:CARD=U,DEV=0\npreset = rat\nlow_hz = 20000\n[map]\nenabled = no",
        "\xef\xbb\xbf[cage "
        "a1]\r\ndevice=hw:CARD=U,DEV=0\r\npreset\xc2\xa0=\xc2\xa0rat\r\nlow_hz=2e4\r\n\r\n[map]"
        "\r\nenabled=off\r\n",
        "[cage a1]\rdevice = hw:CARD=U,DEV=0\rpreset = rat\rlow_hz = 20000\r[map]\renabled = 0\r",
        ("# mine\n [ Cage  a1 ] ; left\n  Device = \"hw:CARD=U,DEV=0\" # usb\n"
         "\tPRESET: Rat ; big\n[MAP]\n  enabled = False\n[detection]\nlow_hz = 20000.0\n"),
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct error error = {""};
        struct config *config = parse(texts[i], &error);
        assert_string_equal(error.message, "");
        assert_int_equal(config->n_cages, 1);
        assert_string_equal(config->cages[0].name, "a1");
        assert_string_equal(config->cages[0].source.name, "hw:CARD=U,DEV=0");
        assert_string_equal(config->cages[0].dictionary, "rat");
        assert_near(config->cages[0].detector.low_hz, 20000, 0);
        assert_false(config->map.enabled);
        config_destroy(config);
    }
}

TEST(a_mistake_gets_its_place_and_what_is_allowed)
{
    static const char *const cases[][3] = {
        {"[cage a]\n\nrate_hz = fast", "my.ini:3: [cage a]: rate_hz", "from 8000 to 1000000"},
        {"[cage a]\nrate_hz = 250.000", "my.ini:2", "ambiguous"},
        {"[audio]\nquota_mb = 5.000", "my.ini:2", "ambiguous"},
        {"[map]\ndimensions = 2.5", "my.ini:2", "whole number"},
        {"[cage a]\npreset = gerbil", "my.ini:2", "mouse, mouse-pup, rat or finch"},
        {"[cage a]\ndevise = x", "my.ini:2", "did you mean \"device\""},
        {"[cage a]\nrate = 1", "my.ini:2", "did you mean \"rate_hz\""},
        {"[cage a]\ngap = 1", "my.ini:2", "did you mean \"gap_ms\""},
        {"[map]\nsize = 3", "my.ini:2", "belongs in [dictionary]"},
        {"[map]\nzzzzzz = 3", "my.ini:2", "the keys are enabled"},
        {"[dictonary]", "my.ini:1", "did you mean [dictionary]"},
        {"[dictionary]\nlambda = nan", "my.ini:2", "from 0.05 to 0.9"},
        {"[dictionary]\nlambda = 0,3", "my.ini:2", "\"0,3\""},
        {"[map]\nenabled = no\nenabled = yes", "my.ini:3", "already set on line 2"},
        {"[cage a]\ndevice = x\nfile = y", "my.ini:3", "one source"},
        {"socket = x", "my.ini:1", "before any [section]"},
        {"[map]\nnonsense\nenabled = 7", "my.ini:2", "key = value"},
        {"[map\n", "my.ini:1", "[section]"},
        {"[cage ../x]", "my.ini:1", "letters, digits"},
        {"\n[cage a]", "my.ini:2: [cage a]", "no source"},
        {"[cage a]\ndevice = x\nrate_hz = 48000", "preset mouse: the band of 30 to 88 kHz",
         "48000 Hz"},
        {"[cage a]\ndevice = x\n[cage b]\ndevice = x", "my.ini:3", "as cage a does"},
        {"[cage a]\ndevice = x\n[cage b]\ndevice = x\nchannel = 2\nrate_hz = 384000", "my.ini:3",
         "the same in both"},
        {"[cage a]\ndevice = x\n[cage b]\ndevice = y\npreset = rat\ndictionary = mouse", "my.ini:3",
         "preset differs"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error error;
        assert_null(parse(cases[i][0], &error));
        assert_contains(error.message, cases[i][1]);
        assert_contains(error.message, cases[i][2]);
    }
}

TEST(a_long_line_is_read_whole_or_refused)
{
    struct error error;
    char *text = memory_format(";%03000d\n[daemon]\nstate_dir = %0900d=x\n", 0, 0);
    struct config *config = parse(text, &error);
    assert_true(config && strlen(config->state_dir) == 902);
    config_destroy(config);
    free(text);
    text = memory_format("[daemon]\nstate_dir = %03000d\n", 0);
    assert_null(parse(text, &error));
    assert_contains(error.message, "my.ini:2: the line is longer");
    free(text);
}

TEST(assignments_reach_cages_and_each_finch_has_its_own_dictionary)
{
    struct error error;
    struct config *config = config_create();
    assert_true(config_assign(config, "cage.b.file=a.b=c.wav", &error));
    assert_true(config_assign(config, "cage b.preset=finch", &error));
    assert_true(config_finish(config, NULL, &error));
    assert_string_equal(config->cages[0].source.name, "a.b=c.wav");
    assert_string_equal(config->cages[0].dictionary, "finch-b");
    assert_false(config_assign(config, "size=3", &error));
    assert_contains(error.message, "section.key=value");
    config_destroy(config);
}

TEST(a_cage_hears_the_noise_of_its_own_triggers_unless_told_otherwise)
{
    static const struct {
        const char *keys;
        bool in_own, in_other;
    } cases[] = {
        {"device = x\nsound = noise", true, false},
        {"device = x\nsound = song.wav", true, false},
        {"device = x\nsound = pulse", false, false},
        {"port = /dev/x\nbyte = 0", false, false},
        {"device = x\nsound = noise\nheard_in = none", false, false},
        {"device = x\nsound = noise\nheard_in = a10", false, true},
        {"port = /dev/x\nline = rts\nheard_in = a10, a1", true, true},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *text =
            memory_format("[trigger t]\ncage = a1\noutput = o\n[output o]\n%s", cases[i].keys);
        struct config *config = parse(text, &(struct error){0});
        assert_non_null(config);
        assert_int_equal(config_cage_hears_output(config, "a1", config->outputs), cases[i].in_own);
        assert_int_equal(config_cage_hears_output(config, "a10", config->outputs),
                         cases[i].in_other);
        config_destroy(config);
        free(text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_default_is_allowed_and_prints_as_it_is_typed),
        cmocka_unit_test(files_as_people_type_them_mean_the_same),
        cmocka_unit_test(a_mistake_gets_its_place_and_what_is_allowed),
        cmocka_unit_test(a_long_line_is_read_whole_or_refused),
        cmocka_unit_test(assignments_reach_cages_and_each_finch_has_its_own_dictionary),
        cmocka_unit_test(a_cage_hears_the_noise_of_its_own_triggers_unless_told_otherwise),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
