#include "core/detect/decoder.h"

#include "core/numbers.h"

static const float max_evidence_per_step = 4;
static const float plain_silence_log_odds = -1.7F;

struct decoder decoder_start(struct decoding decoding)
{
    return (struct decoder){.decoding = decoding, .last_log_odds = QUIET_LOG_ODDS};
}

bool decoder_is_sure(const struct decoder *decoder)
{
    return decoder->is_open && decoder->evidence >= decoder->decoding.min_evidence &&
           decoder->span.to - decoder->span.from >= decoder->decoding.min_length;
}

bool decoder_add(struct decoder *decoder, float log_odds, struct step_span *call)
{
    double middle = (double)decoder->next_step++ + 0.5;
    float last = decoder->last_log_odds;
    decoder->last_log_odds = log_odds;
    double crossing = (log_odds > 0) != (last > 0) ? middle - log_odds / (log_odds - last) : NAN;
    /* A sound that begins just after the gap was complete is the next call. */
    double silent_until = log_odds <= 0 ? middle : last <= 0 ? crossing : -INFINITY;
    if (log_odds <= 0 && last > 0)
        decoder->span.to = crossing;
    if (log_odds <= 0 && decoder->decoding.weighs_silence)
        decoder->extra_silence += clamp(log_odds / plain_silence_log_odds, 0.5, 2) - 1;
    bool has_ended = decoder->is_open && silent_until - decoder->span.to + decoder->extra_silence >=
                                             decoder->decoding.gap;
    bool is_call = has_ended && decoder_is_sure(decoder);
    *call = decoder->span;
    decoder->is_open &= !has_ended;
    if (log_odds <= 0)
        return is_call;
    if (!decoder->is_open) {
        decoder->is_open = true;
        decoder->span.from = fmax(0, crossing);
        decoder->evidence = 0;
    }
    decoder->span.to = middle;
    decoder->extra_silence = 0;
    decoder->evidence += smaller(log_odds, max_evidence_per_step);
    return is_call;
}
