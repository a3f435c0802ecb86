#include "core/dictionary/learn.h"
#include "proto/annotations.h"
#include "proto/csv.h"
#include "proto/dictionary_file.h"
#include "proto/request.h"
#include "proto/timestamp.h"
#include "tests/support/check.h"
#include "tests/support/drawn.h"

#include <stdlib.h>

TEST(bad_requests_get_their_code)
{
    static const char *const cases[][2] = {
        {"hello", "bad_json"},
        {"[1]", "bad_json"},
        {"{\"type\":\"status\"} x", "bad_json"},
        {"{\"type\":\"status\",\"id\":\"\xff\"}", "bad_json"},
        {"{\"type\":\"status\\u0000x\"}", "bad_json"},
        {"{}", "unknown_type"},
        {"{\"Type\":\"status\"}", "unknown_type"},
        {"{\"type\":\"subscribe\",\"topics\":[\"calls\"]}", "unknown_topic"},
        {"{\"type\":\"subscribe\",\"topics\":\"call\"}", "bad_field"},
        {"{\"type\":\"subscribe\",\"cage\":[\"a\"]}", "unknown_field"},
        {"{\"type\":\"subscribe\",\"after\":1e999}", "bad_field"},
        {"{\"type\":\"subscribe\",\"after\":1.5}", "bad_field"},
        {"{\"type\":\"subscribe\",\"after\":1,\"after\":2}", "bad_field"},
        {"{\"type\":\"calls\",\"from\":\"01/02/2026\"}", "bad_field"},
        {"{\"type\":\"calls\",\"limit\":1001}", "bad_field"},
        {"{\"type\":\"edit\",\"action\":\"merge\",\"label\":1}", "bad_field"},
        {"{\"type\":\"edit\",\"action\":\"name\",\"label\":1,\"name\":\"\\u001b[0m\"}",
         "bad_field"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct request request;
        struct refusal refusal;
        assert_false(request_parse(cases[i][0], strlen(cases[i][0]), &request, &refusal));
        assert_string_equal(refusal.code, cases[i][1]);
        request_free(&request);
    }
}

TEST(json_is_strict_and_compact)
{
    cJSON *json = cJSON_CreateObject();
    json_add_text(json, "t", "caf\xc3\xa9 \xe9 \xed\xa0\x80");
    json_add_rounded(json, "r", 45.3F, 2);
    json_add_rounded(json, "z", -0.001, 1);
    json_add_floats(json, "f", (float[]){0.049F, -12.5F, 9, NAN, -0.001F, 9}, 2, 2, 3, 2);
    char *text = json_finish(json);
    assert_string_equal(
        text, "{\"t\":\"caf\xc3\xa9 ? ???\",\"r\":45.3,\"z\":0,\"f\":[[0.05,-12.50],[null,0.00]]}");
    free(text);
}

TEST(times_go_both_ways)
{
    double time_s;
    assert_string_equal(timestamp_format(1767647647.031).text, "2026-01-05T21:14:07.031Z");
    assert_string_equal(timestamp_format(59.9996).text, "1970-01-01T00:01:00.000Z");
    assert_true(timestamp_parse("2026-01-05T22:14:07.031+01:00", &time_s));
    assert_near(time_s, 1767647647.031, 1e-6);
    assert_false(timestamp_parse("2026-02-30", &time_s));
    assert_false(timestamp_parse("2026-01-05T21:14:07Zulu", &time_s));
}

TEST(annotations_as_tools_and_spreadsheets_save_them_mean_the_same)
{
    static const char *const texts[] = {
        "onset_s,offset_s,label\n0.5,0.625,a b\n1.25,1.5,c\n",
        "\xef\xbb\xbfMy calls\r\n\r\nLabel;Onset_S;offset s;\r\nc;1,25;1,5;\r\n;;;\r\n\"a "
        "b\";0,5;0,625;\r\n",
        "\"onset_s\", \"offset_s\", \"label\"\r\"0,5\", \"0,625\", \"a b\"\r1.25, 1.5, c",
        "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tAnnotation\n1\tWaveform "
        "1\t1\t0.5\t0.625\ta b\n"
        "1\tSpectrogram 1\t1\t0.5\t0.625\ta b\n2\tWaveform 1\t1\t1.25\t1.5\tc\n2\tSpectrogram "
        "1\t1\t1.25\t1.5\tc\n",
        "0.500000\t0.625000\ta b\n\\\t40000.0\t70000.0\n1,250000\t1,500000\tc\n",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct annotations table;
        struct error error;
        assert_true(annotations_parse(texts[i], strlen(texts[i]), &table, &error));
        assert_int_equal(table.n, 2);
        assert_near(table.items[0].offset_s, 0.625, 0);
        assert_near(table.items[1].onset_s, 1.25, 0);
        assert_string_equal(table.items[0].label, "a b");
        annotations_free(&table);
    }
}

TEST(bad_annotations_name_the_line)
{
    static const char *const cases[][2] = {
        {"onset_s,offset_s\n1,2\n\n3,x\n", "line 4: expected a number"},
        {"onset_s,offset_s\n2,1\n", "line 2: 2 to 1 s"},
        {"onset_s,offset_s\n0,5,0,6\n", "line 2: 4 fields"},
        {"onset_s,offset_s\n\"1,234\",2000\n", "\"1,234\""},
        {"onset_s,offset_s,label\n1,2,\"a\n3,4,b\n", "quote is never closed"},
        {"onset_s,end\n", "no column offset_s"},
        {"start,end\n1,2\n", "not a table with the columns"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct annotations table;
        struct error error;
        assert_false(annotations_parse(cases[i][0], strlen(cases[i][0]), &table, &error));
        assert_contains(error.message, cases[i][1]);
    }
}

TEST(a_number_is_written_as_printf_writes_it)
{
    struct random random = {1};
    for (int i = 0; i < 20000; i++) {
        double size = pow(10, random_between(&random, -8, 12)), steps = pow(10, i % 9);
        double value = round(random_between(&random, -size, size) * steps) / steps;
        char written[40], wanted[40];
        FILE *out = fmemopen(written, sizeof written, "w");
        csv_write_number(out, value);
        fclose(out);
        snprintf(wanted, sizeof wanted, "%.15g", value);
        assert_string_equal(written, wanted);
    }
}

TEST(text_stays_text_in_a_spreadsheet)
{
    char text[64] = "";
    FILE *out = fmemopen(text, sizeof text, "w");
    csv_write_text(out, "=1+\"a\",");
    csv_write_path(out, "-x.wav");
    fclose(out);
    assert_string_equal(text, "\"'=1+\"\"a\"\",\"./-x.wav");
}

TEST(a_written_dictionary_labels_exactly_as_the_learned_one)
{
    struct training_set training_set = {0};
    struct random random = {1};
    for (size_t i = 0; i < 200; i++) {
        struct rendition rendition = shape_vary(i % N_SHAPES, 1, &random);
        training_set_add(&training_set, draw_call(&rendition, i));
    }
    struct dictionary *learned =
        dictionary_learn("mouse-1", NULL, &training_set,
                         &(struct learning){SHAPING_WHISTLE, {.lambda = 0.3}, false});
    char *text = dictionary_file_write(learned, PRESET_MOUSE, NULL, NULL);
    struct dictionary_file file;
    struct error error;
    assert_true(dictionary_file_read(text, &file, &error));
    for (size_t i = 0; i < training_set.n; i++) {
        struct type_match match = dictionary_label(file.dictionary, &training_set.calls[i]->patch);
        assert_int_equal(match.label, training_set.calls[i]->match.label);
        assert_near(match.similarity, training_set.calls[i]->match.similarity, 0);
    }
    dictionary_file_free(&file);
    strstr(text, "\"levels\":\"")[10] = 'x';
    assert_false(dictionary_file_read(text, &file, &error));
    assert_contains(error.message, "\"levels\"");
    free(text);
    dictionary_release(learned);
    training_set_free(&training_set);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_requests_get_their_code),
        cmocka_unit_test(json_is_strict_and_compact),
        cmocka_unit_test(times_go_both_ways),
        cmocka_unit_test(annotations_as_tools_and_spreadsheets_save_them_mean_the_same),
        cmocka_unit_test(bad_annotations_name_the_line),
        cmocka_unit_test(a_number_is_written_as_printf_writes_it),
        cmocka_unit_test(text_stays_text_in_a_spreadsheet),
        cmocka_unit_test(a_written_dictionary_labels_exactly_as_the_learned_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
