#include "config/settings.h"

#include <stddef.h>

static const char *const formats[] = {"s16le", "s24le", "s32le", "f32le", NULL};
static const char *const methods[] = {"lasso", "omp", "spectral", "kmeans", NULL};
static const char *const interferences[] = {"none",  "tone",  "wander", "flicker",
                                            "pings", "noise", NULL};
static const char *const notify_formats[] = {"ntfy", "slack", NULL};
static const char *const patches[] = {"shaped", "plain", NULL};
static const char *const map_feature_sets[] = {"whole_call", "plain", NULL};

/* clang-format off */
#define AT(field) offsetof(struct config, field)
static const struct setting daemon_settings[] = {
    {"socket", SETTING_TEXT, AT(socket), .help = "The Unix socket. By default in the runtime folder."},
    {"state_dir", SETTING_TEXT, AT(state_dir), .help = "Holds the store and audio. By default the state folder."},
    {"host", SETTING_NAME, AT(host), .help = "This computer's name in events. By default its host name."},
    {"lights", SETTING_TEXT, AT(lights), .help = "When the room's lights are on, such as 07:00-19:00, for the dashboard and reports."},
    {"save_wait_ms", SETTING_NUMBER, AT(save_wait_ms), "250", "How long an event waits for the disk before it goes out unsaved.", .min = 10, .max = 60000},
    {0},
};

static const struct setting http_settings[] = {
    {"listen", SETTING_TEXT, AT(http_listen), "127.0.0.1:8250", .help = "The dashboard's address and port, or \"off\". If the port is taken, a free one is used."},
    {"host", SETTING_TEXT, AT(http_host), .help = "One more name that browsers may reach it by, such as a reverse proxy's."},
    {0},
};

static const struct setting rack_settings[] = {
    {"compare", SETTING_FLAG, AT(compares_cages), "yes", .help = "Count a rodent's call only in the cage, or on the channel of a file, that has it loudest."},
    {0},
};

#undef AT
#define AT(field) offsetof(struct mqtt_config, field)
static const struct setting mqtt_settings[] = {
    {"broker", SETTING_TEXT, AT(broker), "off", .help = "The name or address of the MQTT broker to publish to."},
    {"port", SETTING_WHOLE, AT(port), "auto", "Auto is 8883, or 1883 without TLS.", 1, 65535, .zero_word = "auto"},
    {"tls", SETTING_FLAG, AT(tls), "yes", .help = "Encrypt, and check the broker's certificate."},
    {"ca_file", SETTING_TEXT, AT(ca_file), .help = "The certificate of the authority that signed it. By default the system's are trusted."},
    {"user", SETTING_TEXT, AT(user), .help = "The name to log in to the broker with."},
    {"password_file", SETTING_TEXT, AT(password_file), .help = "Holds that user's password on its first line."},
    {"hub", SETTING_NAME, AT(hub), .help = "The host that gathers the facility's calls and learns its dictionary. It may be this one."},
    {0},
};

#undef AT
#define AT(field) offsetof(struct cage_config, field)
static const struct setting cage_settings[] = {
    {"device", SETTING_SOURCE, AT(source), .help = "A microphone, by its ALSA name from \"squeakd devices\".", .source = SOURCE_DEVICE},
    {"usb_port", SETTING_SOURCE, AT(source), .help = "The microphone in this USB port, such as 1-1.2.", .source = SOURCE_USB_PORT},
    {"serial", SETTING_SOURCE, AT(source), .help = "The USB microphone with this serial number.", .source = SOURCE_SERIAL},
    {"file", SETTING_SOURCE, AT(source), .help = "A sound file, played in real time.", .source = SOURCE_FILE},
    {"folder", SETTING_SOURCE, AT(source), .help = "A folder that a recorder fills with sound files. Each is taken once it is whole.", .source = SOURCE_FOLDER},
    {"pipe", SETTING_SOURCE, AT(source), .help = "A named pipe of raw samples, or \"-\" for standard input.", .source = SOURCE_PIPE},
    {"simulate", SETTING_SOURCE, AT(source), .help = "A simulated rack of mice with this seed. Each channel is a cage.", .source = SOURCE_SIMULATOR},
    {"rate_hz", SETTING_WHOLE, AT(source.rate_hz), "auto", "The sample rate. Auto is 250000, or 48000 for finch, or a file's own.", 8000, 1000000, .zero_word = "auto"},
    {"channel", SETTING_CHANNELS, AT(channels), "1", .help = "Which channel of the source; or several, for one animal with several microphones."},
    {"sync_channel", SETTING_WHOLE, AT(sync.channel), "off", "The channel on which another instrument's pulses come in.", 1, MAX_CHANNELS, .zero_word = "off"},
    {"sync_bit", SETTING_FLAG, AT(sync.in_lowest_bit), "no", .help = "The pulses are in the lowest bit of 16-bit samples, of sync_channel or else of the first channel."},
    {"room", SETTING_NAME, AT(room), .help = "Only cages of one room can overhear each other. By default all are in one."},
    {"channels", SETTING_WHOLE, AT(source.channels), "1", "How many channels a pipe carries.", .min = 1, .max = 64},
    {"format", SETTING_CHOICE, AT(source.format), "s16le", "How a pipe's samples are encoded.", .choices = formats},
    {"loop", SETTING_FLAG, AT(source.loop), "no", .help = "Play a file again when it ends."},
    {"calls_per_day", SETTING_NUMBER, AT(source.calls_per_day), "auto", "About how often a simulated cage calls. Auto follows vocal_share in [simulator].", 1, 500000, .zero_word = "auto"},
    {"since", SETTING_TEXT, AT(source.since), .help = "Leave out a folder's files that began before this day, such as 2026-01-05."},
    {"settle_s", SETTING_NUMBER, AT(source.settle_s), "10", "A folder's file must stay unchanged this long before it is taken; or 30 times as long, if it looks unfinished.", 0.01, 3600},
    {"stalled_after_s", SETTING_NUMBER, AT(source.stalled_after_s), "auto", "A folder in which no file appears or grows for this long is stalled. Auto is an hour, or twice the length of its latest file if that is more.", 0.1, 31536000, .zero_word = "auto"},
    {"preset", SETTING_CHOICE, AT(preset), "mouse", "The animal.", .choices = preset_names},
    {"dictionary", SETTING_NAME, AT(dictionary), .help = "Cages that give the same name share a dictionary. By default rodent cages share one by preset, and each finch has its own."},
    {"import", SETTING_TEXT, AT(import), .help = "Label with this exported dictionary, and learn none."},
    {"model", SETTING_TEXT, AT(model), .help = "Detect with this model from \"squeakd train\", and label with its types if it has any."},
    {0},
};

#undef AT
#define AT(field) offsetof(struct detection_overrides, field)
static const struct setting detection_settings[] = {
    {"low_hz", SETTING_NUMBER, AT(low_hz), .help = "The bottom of the band. By default the preset's, as are the next four.", .min = 100, .max = 400000},
    {"high_hz", SETTING_NUMBER, AT(high_hz), .help = "The top of the band. Auto is what the rate allows.", 1000, 500000, .zero_word = "auto"},
    {"min_duration_ms", SETTING_NUMBER, AT(min_duration_ms), .help = "A shorter sound is no call.", .min = 1, .max = 5000},
    {"max_duration_ms", SETTING_NUMBER, AT(max_duration_ms), .help = "A longer sound is no call, and becomes background if it is steady.", .min = 50, .max = 10000},
    {"gap_ms", SETTING_NUMBER, AT(gap_ms), .help = "A silence this long ends a call.", .min = 1, .max = 500},
    {"threshold_db", SETTING_NUMBER, AT(threshold_db), .help = "Raise it to ignore faint calls. By default 0.", .min = -2, .max = 40},
    {0},
};

#undef AT
#define AT(field) offsetof(struct shape_rules, field)
static const struct setting shape_settings[] = {
    {"short_ms", SETTING_NUMBER, AT(short_ms), "10", "A mouse's call that lasts less is short.", .min = 0, .max = 1000},
    {"change_hz", SETTING_NUMBER, AT(change_hz), "5000", "A rise or fall of the pitch counts if it is more than this.", .min = 500, .max = 50000},
    {"jump_hz", SETTING_NUMBER, AT(jump_hz), "8000", "A sudden step of this much is a jump, in jump_class too.", .min = 3000, .max = 50000},
    {"rat_low_hz", SETTING_NUMBER, AT(rat_low_hz), "32000", "A rat's call with a lower median pitch is of 22 kHz.", .min = 15000, .max = 50000},
    {"trill_period_ms", SETTING_NUMBER, AT(trill_period_ms), "30", "A trill's pitch rises and falls within this time.", .min = 5, .max = 200},
    {0},
};

#undef AT
#define AT(field) offsetof(struct capture_config, field)
static const struct setting capture_settings[] = {
    {"period_ms", SETTING_NUMBER, AT(period_ms), "4", "How often a microphone delivers. Longer costs less CPU and delays onsets.", .min = 1, .max = 50},
    {"sysfs", SETTING_TEXT, AT(sysfs), "/sys", .help = "Where USB ports and serial numbers are looked up."},
    {0},
};

#undef AT
#define AT(field) offsetof(struct dictionary_config, field)
static const struct setting dictionary_settings[] = {
    {"enabled", SETTING_FLAG, AT(enabled), "yes", .help = "Learn types and label calls."},
    {"size", SETTING_WHOLE, AT(size), "auto", "The number of types.", 1, MAX_TYPES, .zero_word = "auto"},
    {"min_calls", SETTING_WHOLE, AT(min_calls), "50", "Learn the first version at this many calls.", .min = 1, .max = 20000},
    {"relearn_calls", SETTING_WHOLE, AT(relearn_calls), "500", "Learn again after this many new ones.", .min = 1, .max = 1e9},
    {"sample_calls", SETTING_WHOLE, AT(sample_calls), "8000", "Learn from at most this many. Memory grows with its square.", .min = 10, .max = 20000},
    {"cpu_share", SETTING_NUMBER, AT(cpu_share), "0.25", "The most of one core that live learning takes.", .min = 0.01, .max = 1},
    {"method", SETTING_CHOICE, AT(method), "lasso", "Sparse subspace clustering by LASSO or orthogonal matching pursuit, or a baseline.", .choices = methods},
    {"patches", SETTING_CHOICE, AT(plain_patches), "shaped", "Plain compares the 64 x 64 patches, a whistle's cropped as in the paper.", .choices = patches},
    {"tau", SETTING_NUMBER, AT(tau), "auto", "A call less similar than this to every other is an outlier.", 0.01, 0.99, .zero_word = "auto"},
    {"lambda", SETTING_NUMBER, AT(lambda), "0.3", "The LASSO's penalty. Higher codes a call by fewer others.", .min = 0.05, .max = 0.9},
    {0},
};

#undef AT
#define AT(field) offsetof(struct notify_config, field)
static const struct setting notify_settings[] = {
    {"url", SETTING_TEXT, AT(url), .help = "Post notices, faults and digests to this address. By default nothing is posted."},
    {"url_file", SETTING_TEXT, AT(url_file), .help = "Holds that address on its first line, so that other users cannot read it here."},
    {"format", SETTING_CHOICE, AT(format), "ntfy", "The form of a post. Mattermost also takes Slack's.", .choices = notify_formats},
    {"fault_after_s", SETTING_NUMBER, AT(fault_after_s), "120", "A fault is posted once it has lasted this long.", .min = 0, .max = 86400},
    {0},
};

#undef AT
#define AT(field) offsetof(struct map_config, field)
static const struct setting map_settings[] = {
    {"enabled", SETTING_FLAG, AT(enabled), "yes", .help = "Keep a t-SNE map of each cage."},
    {"window_slices", SETTING_WHOLE, AT(window_slices), "2000", "The map holds this many of the latest 5 ms slices of calls.", .min = 50, .max = 50000},
    {"step_slices", SETTING_WHOLE, AT(step_slices), "20", "Update the map when this many slices are waiting. Live, it waits at most 5 ms for each.", .min = 1, .max = 50000},
    {"perplexity", SETTING_NUMBER, AT(perplexity), "30", "About how many neighbours a slice has.", .min = 2, .max = 100},
    {"features", SETTING_CHOICE, AT(plain_features), "whole_call", "Plain describes a slice as the paper does, with nothing about the rest of its call.", .choices = map_feature_sets},
    {"dimensions", SETTING_WHOLE, AT(dimensions), "2", "Whether the map is flat or solid.", .min = 2, .max = 3},
    {"max_age_s", SETTING_NUMBER, AT(max_age_s), "off", "Drop slices older than this.", 1, 1e8, .zero_word = "off"},
    {"snapshot_s", SETTING_NUMBER, AT(snapshot_s), "600", "How often a map that has changed is stored, for replay.", .min = 1, .max = 1e6},
    {0},
};

#undef AT
#define AT(field) offsetof(struct audio_config, field)
static const struct setting audio_settings[] = {
    {"clips", SETTING_FLAG, AT(clips), "yes", .help = "Keep a WAV clip of each call."},
    {"margin_ms", SETTING_NUMBER, AT(margin_ms), "20", "How much audio a clip has before and after its call.", .min = 0, .max = 1000},
    {"quota_mb", SETTING_NUMBER, AT(quota_mb), "5000", "When clips fill this much disk, they are thinned to a fair sample.", .min = 1, .max = 1e9},
    {"continuous", SETTING_FLAG, AT(continuous), "no", .help = "Also keep all live audio, as FLAC. It is never deleted."},
    {"reserve_mb", SETTING_NUMBER, AT(reserve_mb), "500", "No audio is written with less disk than this left for the store.", .min = 0, .max = 1e9},
    {"keep_speech", SETTING_FLAG, AT(keep_speech), "no", .help = "Keep sound below 14 kHz in stored rodent audio."},
    {0},
};

#undef AT
#define AT(field) offsetof(struct simulator_config, field)
static const struct setting simulator_settings[] = {
    {"vocal_share", SETTING_NUMBER, AT(simulation.vocal_share), "0.2", "How much of the time the animal calls.", .min = 0, .max = 0.4},
    {"variation", SETTING_NUMBER, AT(simulation.variation), "1", "How much calls of one shape differ. At 2 the shapes run into each other.", .min = 0, .max = 3},
    {"drift_hz_per_h", SETTING_NUMBER, AT(simulation.drift_hz_per_h), "0", "How fast the pitch of every shape drifts.", .min = -1e5, .max = 1e5},
    {"split_s", SETTING_NUMBER, AT(simulation.split_s), "off", "One shape splits in two over this time.", 1, 1e8, .zero_word = "off"},
    {"newcomer_s", SETTING_NUMBER, AT(simulation.newcomer_s), "off", "One shape is first heard after this time, as 2% of calls.", 1, 1e8, .zero_word = "off"},
    {"equipment", SETTING_FLAG, AT(simulation.equipment), "no", .help = "Add tones that come and go, and steps in gain."},
    {"echo_ms", SETTING_NUMBER, AT(simulation.echo_ms), "off", "The time in which the echo of a call falls by 60 dB.", 5, 500, .zero_word = "off"},
    {"interference", SETTING_CHOICE, AT(simulation.interference), "none", "Add this, at a pitch and level set by the seed. Noise hides the calls for 3 s in every 10.", .choices = interferences},
    {"neighbour_db", SETTING_NUMBER, AT(simulation.neighbour_db), "15", "How much fainter a call is in the next cage of a rack.", .min = 0, .max = 100},
    {"speed", SETTING_NUMBER, AT(speed), "1", "How many times faster than real time it runs. Its calls' times then run ahead of the clock.", 0.1, 1000, .zero_word = "max"},
    {0},
};

const struct section sections[] = {
    {"cage", 0, cage_settings, .is_named = true},
    {"detection", offsetof(struct config, detection), detection_settings, false},
    {"shapes", offsetof(struct config, shapes), shape_settings, true},
    {"trigger", 0, trigger_settings, .is_named = true},
    {"output", 0, output_settings, .is_named = true},
    {"rack", 0, rack_settings, true},
    {"daemon", 0, daemon_settings, false},
    {"http", 0, http_settings, false},
    {"mqtt", offsetof(struct config, mqtt), mqtt_settings, false},
    {"notify", offsetof(struct config, notify), notify_settings, false},
    {"capture", offsetof(struct config, capture), capture_settings, false},
    {"dictionary", offsetof(struct config, dictionary), dictionary_settings, true},
    {"map", offsetof(struct config, map), map_settings, true},
    {"audio", offsetof(struct config, audio), audio_settings, true},
    {"simulator", offsetof(struct config, simulator), simulator_settings, true},
    {0},
};
/* clang-format on */

const struct section *const cage_section = &sections[0];
const struct section *const detection_section = &sections[1];
const struct section *const shapes_section = &sections[2];
const struct section *const trigger_section = &sections[3];
const struct section *const output_section = &sections[4];
