/* How a cage is, and that as JSON in a status. */
#pragma once
#include "core/listen/listener.h"
#include "proto/message.h"

/* Another cage whose calls are overheard. */
struct neighbour_status {
    char cage[CAGE_BYTES];
    double down_db;
    uint64_t n_calls;
};

enum trigger_state {
    TRIGGER_STATE_ON,
    TRIGGER_STATE_OFF_HOURS,
    TRIGGER_STATE_LEARNING, /* There is no dictionary or early type yet. */
    TRIGGER_STATE_BASELINE, /* There have been too few renditions for its percentile. */
    TRIGGER_STATE_TYPE_MISSING,
    TRIGGER_STATE_OUTPUT_FAILED,
    N_TRIGGER_STATES,
};

/* The list ends with NULL. */
extern const char *const trigger_state_names[N_TRIGGER_STATES + 1];

struct trigger_status {
    char name[NAME_BYTES];
    enum trigger_state state;
    char detail[256]; /* It may be empty. */
    /* The hits include those that the output did not deliver. */
    uint64_t n_hits, n_catches, n_undelivered;
    uint64_t n_decisions; /* This is known only on the cage's own host. */
};

struct cage_status {
    enum health health;
    struct error detail;
    uint32_t rate_hz;
    /* Since the cage was opened. NaN where there is nothing to tell yet. */
    double level_dbfs, last_call_time_s, listened_s, backlog_s, latency_s;
    uint64_t n_calls, n_gaps, n_overheard, n_pulses;
    uint64_t n_taken_back; /* These are among n_calls, which as a metric must never fall. */
    struct neighbour_status neighbours[MAX_REPORTED_NEIGHBOURS]; /* the loudest first */
    size_t n_neighbours;
    struct trigger_status triggers[MAX_CAGE_TRIGGERS];
    size_t n_triggers;
};

struct cage_report {
    struct cage_id cage;
    char source[TEXT_BYTES + NAME_BYTES];
    enum preset preset;
    char dictionary[DICTIONARY_ID_BYTES]; /* empty if it has none */
    double coverage;                      /* the share of its time that was listened to */
    double paused_until_s;                /* It counts only while the cage is paused. */
    double unwell_since_s; /* It is NaN or 0 if the cage is well, or that time is not known. */
    struct cage_status status;
};

/* Starts as all zeros. Its owner frees the items. */
struct cage_reports {
    struct cage_report *items;
    size_t n, capacity;
};

void cage_reports_add(struct cage_reports *reports, const struct cage_report *report);

void json_add_cage_reports(cJSON *object, const struct cage_reports *reports);

/* Of another host's cage. Leaves its id and dictionary alone, and makes what is wrong unknown. */
void cage_report_read(const cJSON *json, struct cage_report *report);
