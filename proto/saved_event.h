/* The events that are stored, which are all but those of events.h. Each waits for
 * the disk as a struct, and becomes JSON only once its seq is known. */
#pragma once
#include "proto/call_row.h"
#include "proto/correction.h"
#include "proto/decision.h"
#include "proto/notice.h"

struct gap {
    struct cage_id cage;
    char reason[NAME_BYTES];
    double from_time_s, to_time_s;
};

/* An earlier call that has turned out to be a ping, or part of a line. */
struct false_call {
    struct cage_id cage;
    uint64_t call; /* 0 if that is no longer known */
    uint64_t recording;
    double onset_s;
};

/* Of another instrument. */
struct pulse {
    struct cage_id cage;
    uint64_t recording, frame;
    double onset_s, offset_s, time_s;
};

struct cage_notice {
    struct cage_id cage;
    struct notice notice;
};

struct saved_event;

/* Each keeps its own copy of what it is given. */
struct saved_event *saved_event_of_call(const struct call_row *row);
struct saved_event *saved_event_of_pulse(const struct pulse *pulse);
struct saved_event *saved_event_of_gap(const struct gap *gap);
struct saved_event *saved_event_of_interference(const struct false_call *call);
struct saved_event *saved_event_of_correction(const struct correction *correction);
struct saved_event *saved_event_of_notice(const struct cage_notice *notice);
/* The topic is TOPIC_TRIGGER or TOPIC_TRIGGER_RETRACT. */
struct saved_event *saved_event_of_decision(enum topic topic, const struct decision *decision);
/* Without the changes, it announces an edit of the same version. */
struct saved_event *saved_event_of_dictionary(struct dictionary *dictionary,
                                              const struct curation *curation, bool with_changes);
/* Both accept NULL. */
void saved_event_destroy(struct saved_event *event);
size_t saved_event_bytes(const struct saved_event *event);

/* With this seq, or for 0 with "saved":false. Several threads may ask at once. */
struct message *saved_event_message(const struct saved_event *event, uint64_t seq);

/* A dictionary event with no seq and no changes, as replies and reports have it. */
cJSON *dictionary_json(const struct dictionary *dictionary, const struct curation *curation);

extern const char *const change_names[];
