#include "daemon/notify/faults.h"

#include "core/error.h"
#include "core/memory.h"
#include "proto/message.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The bucket fills in the end if a cage is unwell for more than about this share of its time. */
static const double leak_share = 0.05;
static const double max_starting_s = 60; /* A cage that takes longer to start is unwell. */
static const double min_recovery_s = 1, max_first_recovery_s = 600;
/* A fault within this time of the last is a relapse, and no recovery takes longer. */
static const double relapse_s = 6 * 3600;
static const double min_hold_s = 2, max_hold_s = 15;

struct cage_faults {
    char name[CAGE_BYTES];
    enum health health; /* It is HEALTH_REMOVED until the cage has been heard of in this run. */
    struct error detail;
    double changed_s, counted_s;
    double bucket_s, unwell_since_s;
    double recovery_s, recovered_s; /* how long it must stay well, and when it last had */
    bool is_told[N_HEALTHS], has_fault;

    /* A fault that waits to be taken, even if the cage is well by then. */
    bool is_due;
    enum health due_health;
    struct error due_detail;
};

struct faults {
    double after_s, first_recovery_s;
    double held_since_s; /* It is infinite while there is no news. */
    struct cage_faults *cages;
    size_t n, capacity;
};

static struct cage_faults *find_or_add(struct faults *faults, const char *name)
{
    for (size_t i = 0; i < faults->n; i++)
        if (strcmp(faults->cages[i].name, name) == 0)
            return &faults->cages[i];
    RESERVE(faults->cages, faults->capacity, faults->n + 1);
    struct cage_faults *cage = &faults->cages[faults->n++];
    *cage = (struct cage_faults){.health = HEALTH_REMOVED,
                                 .unwell_since_s = NAN,
                                 .recovery_s = faults->first_recovery_s,
                                 .recovered_s = -INFINITY};
    snprintf(cage->name, sizeof cage->name, "%s", name);
    return cage;
}

struct faults *faults_create(double fault_after_s, const char *told)
{
    struct faults *faults = NEW(struct faults);
    faults->after_s = fault_after_s;
    faults->first_recovery_s = fmin(fmax(fault_after_s, min_recovery_s), max_first_recovery_s);
    faults->held_since_s = INFINITY;
    cJSON *json = cJSON_Parse(told);
    const cJSON *states;
    cJSON_ArrayForEach (states, json) {
        if (!states->string)
            continue;
        struct cage_faults *cage = find_or_add(faults, states->string);
        cage->has_fault = true;
        for (enum health health = 0; health < N_HEALTHS; health++)
            cage->is_told[health] = json_flag(states, health_words[health].name);
    }
    cJSON_Delete(json);
    return faults;
}

void faults_destroy(struct faults *faults)
{
    free(faults->cages);
    free(faults);
}

char *faults_told(const struct faults *faults)
{
    cJSON *json = cJSON_CreateObject();
    for (size_t i = 0; i < faults->n; i++) {
        const struct cage_faults *cage = &faults->cages[i];
        if (!cage->has_fault || cage->health == HEALTH_REMOVED)
            continue;
        cJSON *states = cJSON_AddObjectToObject(json, cage->name);
        for (enum health health = 0; health < N_HEALTHS; health++)
            if (cage->is_told[health])
                cJSON_AddTrueToObject(states, health_words[health].name);
    }
    return json_finish(json);
}

/* A cage that is paused, or has only begun to start, is neither well nor unwell. */
static bool is_unwell(const struct cage_faults *cage, double now_s)
{
    if (cage->health == HEALTH_STARTING)
        return now_s - cage->changed_s > max_starting_s;
    return cage->health != HEALTH_OK && cage->health != HEALTH_PAUSED &&
           cage->health != HEALTH_REMOVED;
}

static void count_time(const struct faults *faults, struct cage_faults *cage, double now_s)
{
    double elapsed_s = now_s - cage->counted_s;
    cage->counted_s = now_s;
    if (cage->health == HEALTH_OK)
        cage->bucket_s = fmax(0, cage->bucket_s - leak_share * elapsed_s);
    if (!is_unwell(cage, now_s) || cage->is_due)
        return;
    if (cage->bucket_s == 0 && !cage->has_fault)
        cage->unwell_since_s = cage->changed_s;
    cage->bucket_s += elapsed_s;
    /* Another state has other advice, so it is told too, but only if it lasts unbroken. */
    double lasted_s = cage->has_fault ? now_s - cage->changed_s : cage->bucket_s;
    if (lasted_s >= faults->after_s && !cage->is_told[cage->health]) {
        cage->is_due = true;
        cage->due_health = cage->health;
        cage->due_detail = cage->detail;
    }
}

static void end_fault(struct cage_faults *cage)
{
    memset(cage->is_told, 0, sizeof cage->is_told);
    cage->has_fault = cage->is_due = false;
    cage->bucket_s = 0;
}

void faults_set_health(struct faults *faults, const char *name, enum health health,
                       const char *detail, double now_s)
{
    struct cage_faults *cage = find_or_add(faults, name);
    count_time(faults, cage, now_s);
    if (health != cage->health)
        cage->changed_s = now_s;
    cage->health = health;
    error_write(&cage->detail, "%s", detail);
    if (health == HEALTH_REMOVED)
        end_fault(cage);
}

static bool has_recovered(const struct cage_faults *cage, double now_s)
{
    return cage->has_fault && !cage->is_due && cage->health == HEALTH_OK &&
           now_s - cage->changed_s >= cage->recovery_s;
}

static void mark_told(const struct faults *faults, struct cage_faults *cage)
{
    if (!cage->has_fault)
        cage->recovery_s = cage->unwell_since_s - cage->recovered_s < relapse_s
                               ? fmin(2 * cage->recovery_s, relapse_s)
                               : faults->first_recovery_s;
    cage->has_fault = cage->is_told[cage->due_health] = true;
    cage->is_due = false;
}

/* The cages that a part of the news is about. */
struct tally {
    size_t n;
    const char *last;
};

static void print_name(FILE *text, const struct cage_faults *cage, bool is_first,
                       struct tally *tally)
{
    fprintf(text, "%s%s", is_first ? "" : ", ", cage->name);
    *tally = (struct tally){tally->n + 1, cage->name};
}

/* One line has all the cages in a state, and their detail if they share it. */
static void take_state(struct faults *faults, enum health health, double wall_offset_s, FILE *text,
                       struct tally *unwell)
{
    const char *detail = NULL;
    double since_s = NAN;
    for (size_t i = 0; i < faults->n; i++) {
        struct cage_faults *cage = &faults->cages[i];
        if (!cage->is_due || cage->due_health != health)
            continue;
        print_name(text, cage, !detail, unwell);
        const char *own = cage->due_detail.message;
        detail = !detail || strcmp(detail, own) == 0 ? own : "";
        since_s = fmin(since_s, cage->unwell_since_s);
        mark_told(faults, cage);
    }
    if (!detail)
        return;
    fprintf(text, ": %s%s%s.", health_words[health].name, detail[0] ? ": " : "", detail);
    if (isfinite(since_s)) {
        fputs(" Unwell since ", text);
        news_print_time(text, since_s + wall_offset_s);
        fputs(".", text);
    }
    fprintf(text, " %s\n", health_words[health].advice);
}

static struct tally take_recoveries(struct faults *faults, double now_s, FILE *text)
{
    struct tally well = {0};
    for (size_t i = 0; i < faults->n; i++) {
        struct cage_faults *cage = &faults->cages[i];
        if (!has_recovered(cage, now_s))
            continue;
        print_name(text, cage, !well.n, &well);
        end_fault(cage);
        cage->recovered_s = now_s;
    }
    if (well.n)
        fputs(": well again.\n", text);
    return well;
}

static bool is_news_ready(struct faults *faults, double now_s)
{
    bool has_news = false;
    for (size_t i = 0; i < faults->n; i++) {
        count_time(faults, &faults->cages[i], now_s);
        has_news |= faults->cages[i].is_due || has_recovered(&faults->cages[i], now_s);
    }
    faults->held_since_s = has_news ? fmin(faults->held_since_s, now_s) : INFINITY;
    return now_s - faults->held_since_s >= fmin(fmax(faults->after_s / 4, min_hold_s), max_hold_s);
}

struct news faults_take_news(struct faults *faults, double now_s, double wall_offset_s)
{
    struct news news = {0};
    if (!is_news_ready(faults, now_s))
        return news;
    faults->held_since_s = INFINITY;
    FILE *text = news_write(&news);
    struct tally unwell = {0};
    for (enum health health = 0; health < N_HEALTHS; health++)
        take_state(faults, health, wall_offset_s, text, &unwell);
    struct tally well = take_recoveries(faults, now_s, text);
    fclose(text);

    struct tally subject = unwell.n ? unwell : well;
    const char *state = unwell.n ? "unwell" : "well again";
    if (subject.n == 1)
        snprintf(news.subject, sizeof news.subject, "%s is %s", subject.last, state);
    else
        snprintf(news.subject, sizeof news.subject, "%zu cages are %s", subject.n, state);
    return news;
}
