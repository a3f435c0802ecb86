#include "core/detect/findings.h"

#include "core/memory.h"

#include <string.h>

uint64_t findings_new_id(struct findings *findings)
{
    struct sound_ids *ids = findings->ids;
    return ids->next ? ids->next(ids->user) : ++ids->last;
}

void findings_add(struct findings *findings, struct squeak_finding finding)
{
    /* A queue that is never quite empty would grow for ever, unless its items move to the front. */
    size_t n_waiting = findings->end - findings->first;
    if (findings->first > n_waiting) {
        memmove(findings->items, findings->items + findings->first, n_waiting * sizeof finding);
        findings->first = 0;
        findings->end = n_waiting;
    }
    RESERVE(findings->items, findings->capacity, findings->end + 1);
    findings->items[findings->end++] = finding;
}

uint64_t findings_add_onset(struct findings *findings, uint64_t onset_frame)
{
    uint64_t id = findings_new_id(findings);
    findings_add(findings,
                 (struct squeak_finding){SQUEAK_ONSET, .id = id, .onset_frame = onset_frame});
    return id;
}

void findings_add_retract(struct findings *findings, uint64_t id)
{
    findings_add(findings, (struct squeak_finding){SQUEAK_RETRACT, .id = id});
}

void findings_add_call(struct findings *findings, uint64_t id, struct squeak_segment frames)
{
    findings_add(findings,
                 (struct squeak_finding){SQUEAK_CALL, .id = id, .onset_frame = frames.onset_frame,
                                         .offset_frame = frames.offset_frame});
}

struct squeak_finding *findings_peek(const struct findings *findings)
{
    return findings->first < findings->end ? &findings->items[findings->first] : NULL;
}

bool findings_take(struct findings *findings, struct squeak_finding *finding)
{
    if (findings->first == findings->end)
        return false;
    *finding = findings->items[findings->first++];
    return true;
}
