#include "core/health.h"

const struct health_words health_words[N_HEALTHS] = {
    [HEALTH_STARTING] = {"starting", "Waiting for the first audio."},
    [HEALTH_OK] = {"ok", "Listening."},
    [HEALTH_UNPLUGGED] = {"unplugged",
                          "The source is absent. Check the cable and the hub, or mount its share."},
    [HEALTH_STALLED] =
        {"stalled",
         "The source delivers no audio. Replug it, or check the program that writes it."},
    [HEALTH_BUSY] = {"busy", "Another program holds the microphone. Stop that program."},
    [HEALTH_REFUSED] = {"refused", "The source cannot be used as configured."},
    [HEALTH_WRONG_RATE] = {"wrong_rate",
                           "The source does not run at rate_hz, so every pitch would be wrong."},
    [HEALTH_ENDED] = {"ended", "The file or pipe has ended."},
    [HEALTH_DEAD] = {"dead", "Every sample is zero. Check mute, gain and power."},
    [HEALTH_STUCK] = {"stuck", "The same samples repeat. Replug the microphone."},
    [HEALTH_CLIPPING] = {"clipping", "The input is overdriven. Lower the gain."},
    [HEALTH_NO_ULTRASOUND] = {"no_ultrasound", "The band holds no sound at all. Check that the "
                                               "microphone is ultrasonic and nothing resamples."},
    [HEALTH_PULSES] = {"pulses",
                       "The channel carries pulses and no sound. Make it a sync channel."},
    [HEALTH_MASKED] = {"masked", "Noise is hiding calls. Find its source; or if you have just "
                                 "raised the gain, restart the daemon."},
    [HEALTH_OVERRUN] = {"overrun",
                        "Audio was lost lately. Stop other programs, listen to fewer cages, "
                        "or put fewer microphones on one USB hub."},
    [HEALTH_HUNG] = {"hung", "The cage's thread has stopped. Restart the daemon."},
    [HEALTH_OVERLOADED] = {"overloaded", "The processor does not keep up. Stop other programs, "
                                         "or listen to fewer cages."},
    [HEALTH_DISK_SLOW] = {"disk_slow", "The disk is not keeping up. Events go out unsaved."},
    [HEALTH_DISK_FULL] = {"disk_full", "The disk is full or nearly so. Free some space."},
    [HEALTH_DISK_ERROR] = {"disk_error", "The store cannot be written. See the log."},
    [HEALTH_OUTPUT_FAILED] = {"output_failed", "A trigger's output cannot be delivered. Check its "
                                               "cable and its settings. The cage is still heard."},
    [HEALTH_TYPE_MISSING] = {"type_missing", "A trigger asks for a type that the dictionary does "
                                             "not have. Name a type so, or change the trigger."},
    [HEALTH_PAUSED] = {"paused", "A user has paused it. It resumes by itself."},
    [HEALTH_UNREACHABLE] =
        {"unreachable", "Its host is not heard. Check that computer, the network and the broker."},
    [HEALTH_REMOVED] = {"removed", "The cage is no longer in the configuration."},
};
