#include "daemon/cli/readable.h"

#include "core/memory.h"
#include "daemon/system/clock.h"
#include "proto/timestamp.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

const char *text_or(const cJSON *object, const char *key, const char *otherwise)
{
    return json_text(object, key) ? json_text(object, key) : otherwise;
}

static double time_of(const cJSON *event, const char *key)
{
    double time_s;
    return timestamp_parse(text_or(event, key, ""), &time_s) ? time_s : clock_wall_s(system_clock);
}

static void print_call(const cJSON *event)
{
    printf("call %-6.0f %5.0f ms  %5.1f to %5.1f kHz  %3.0f dB  ", json_number(event, "call"),
           json_number(event, "duration_ms"), json_number(event, "start_hz") / 1e3,
           json_number(event, "end_hz") / 1e3, json_number(event, "snr_db"));
    if (isnan(json_number(event, "label")))
        printf("no label yet");
    else
        printf("label %-3.0f (%.2f)", json_number(event, "label"),
               json_number(event, "similarity"));
    printf("%s%s%s%s", json_flag(event, "outlier") ? " outlier" : "",
           json_flag(event, "cut_short") ? " cut short" : "",
           json_flag(event, "rejected") ? " rejected" : "",
           json_field(event, "saved") ? " UNSAVED" : "");
}

/* Prints as much as is known of a call that still sounds. */
static void print_early_measures(const cJSON *event)
{
    if (!isnan(json_number(event, "pitch_hz")))
        printf("  %.2f kHz", json_number(event, "pitch_hz") / 1e3);
    if (!isnan(json_number(event, "level_dbfs")))
        printf("  %.0f dBFS", json_number(event, "level_dbfs"));
    if (!isnan(json_number(event, "label")))
        printf("  label %.0f", json_number(event, "label"));
    if (json_text(event, "name"))
        printf(" %s", json_text(event, "name"));
    if (!isnan(json_number(event, "confidence")))
        printf(" (%.2f)", json_number(event, "confidence"));
}

static void print_onset(const cJSON *event)
{
    printf("%s %.0f", text_or(event, "type", ""), json_number(event, "call"));
    print_early_measures(event);
}

static void print_sounding(const cJSON *event)
{
    printf("sounding %.0f at %.1f ms", json_number(event, "call"), json_number(event, "at_ms"));
    print_early_measures(event);
}

static void print_trigger(const cJSON *event)
{
    printf("trigger %s: %s on call %.0f at %.1f ms", text_or(event, "trigger", ""),
           json_flag(event, "catch") ? "catch trial" : "hit", json_number(event, "call"),
           1e3 * (json_number(event, "fired_s") - json_number(event, "onset_s")));
    print_early_measures(event);
    if (json_text(event, "delivery"))
        printf("  %s: %s", text_or(event, "output", ""), json_text(event, "delivery"));
    if (!isnan(json_number(event, "delay_ms")))
        printf(" after %.1f ms", json_number(event, "delay_ms"));
    printf("%s%s", json_flag(event, "retracted") ? " retracted" : "",
           json_field(event, "saved") ? " UNSAVED" : "");
}

static void print_trigger_retract(const cJSON *event)
{
    printf("trigger %s: %.0f was no call", text_or(event, "trigger", ""),
           json_number(event, "call"));
}

static void print_dictionary(const cJSON *event)
{
    printf("dictionary %s, version %.0f: %d types%s%s", text_or(event, "dictionary", ""),
           json_number(event, "version"), cJSON_GetArraySize(json_field(event, "entries")),
           json_flag(event, "provisional") ? ", provisional" : "",
           json_flag(event, "frozen") ? ", frozen" : "");
}

static void print_map(const cJSON *event)
{
    printf("map, step %.0f: %d slices of %d calls", json_number(event, "step"),
           cJSON_GetArraySize(json_field(event, "points")),
           cJSON_GetArraySize(json_field(event, "calls")));
}

static void print_gap(const cJSON *event)
{
    double length_s = time_of(event, "to") - time_of(event, "from");
    const char *reason = text_or(event, "reason", "");
    if (strcmp(reason, "playback") == 0)
        printf("playback for %.0f ms", 1e3 * length_s);
    else
        printf("gap of %.3f s: %s", length_s, reason);
}

static void print_health(const cJSON *event)
{
    printf("health: %s. %s %s", text_or(event, "state", ""), text_or(event, "advice", ""),
           text_or(event, "detail", ""));
}

static void print_correction(const cJSON *event)
{
    printf("correction%s: %s, at %.3f s of recording %.0f",
           json_flag(event, "undone") ? " undone" : "", text_or(event, "action", ""),
           json_number(event, "from_s"), json_number(event, "recording"));
}

static void print_interference(const cJSON *event)
{
    printf("call %.0f was interference", json_number(event, "call"));
}

static void print_overheard(const cJSON *event)
{
    printf("overheard %.0f: call %.0f of %s, %.0f dB down", json_number(event, "call"),
           json_number(event, "from_call"), text_or(event, "from_cage", ""),
           json_number(event, "down_db"));
}

static void print_pulse(const cJSON *event)
{
    printf("pulse at %.6f s", json_number(event, "onset_s"));
}

static void print_notice(const cJSON *event)
{
    printf("notice: %s. %s", text_or(event, "kind", ""), text_or(event, "text", ""));
}

static void print_local_time(double time_s)
{
    time_t seconds = (time_t)time_s;
    struct tm parts;
    localtime_r(&seconds, &parts);
    printf("%02d:%02d:%02d.%03d  ", parts.tm_hour, parts.tm_min, parts.tm_sec,
           (int)(1e3 * (time_s - (double)seconds) + 0.01));
}

void print_readable(const char *event)
{
    static const struct {
        const char *type;
        void (*print)(const cJSON *event);
    } printers[] = {{"call", print_call},
                    {"onset", print_onset},
                    {"retract", print_onset},
                    {"sounding", print_sounding},
                    {"trigger", print_trigger},
                    {"trigger_retract", print_trigger_retract},
                    {"map", print_map},
                    {"health", print_health},
                    {"dictionary", print_dictionary},
                    {"gap", print_gap},
                    {"interference", print_interference},
                    {"overheard", print_overheard},
                    {"pulse", print_pulse},
                    {"notice", print_notice},
                    {"correction", print_correction}};
    cJSON *json = cJSON_Parse(event);
    for (size_t i = 0; i < COUNT_OF(printers); i++) {
        if (strcmp(text_or(json, "type", ""), printers[i].type) != 0)
            continue;
        print_local_time(time_of(json, json_field(json, "from") ? "from" : "time"));
        printf("%-12s ", text_or(json, "cage", ""));
        printers[i].print(json);
        putchar('\n');
    }
    cJSON_Delete(json);
}

void print_line(const char *text)
{
    puts(text);
    fflush(stdout);
}
