/* Everything that the user can set. A plain value that owns no memory but its named sections. */
#pragma once
#include "config/lights.h"
#include "config/presets.h"
#include "config/triggers.h"
#include "core/channel_set.h"
#include "core/dictionary/learn.h"
#include "core/map/map.h"
#include "core/sim/simulator.h"

#include <sys/socket.h>

enum {
    MAX_CAGES = 128,
    MODEL_ID_BYTES = 17,
};

enum source_kind {
    SOURCE_NONE,
    SOURCE_DEVICE,
    SOURCE_USB_PORT,
    SOURCE_SERIAL,
    SOURCE_FILE,
    SOURCE_FOLDER,
    SOURCE_PIPE,
    SOURCE_SIMULATOR,
};

enum sample_format {
    FORMAT_S16LE,
    FORMAT_S24LE,
    FORMAT_S32LE,
    FORMAT_F32LE,
};

/* Cages whose kind and name are equal listen to one source. */
struct source_config {
    enum source_kind kind;
    char name[TEXT_BYTES]; /* the device, port, serial number, path or seed */
    int rate_hz;           /* 0: the file's own, or the preset's usual one */
    int channels;
    int format; /* enum sample_format */
    bool loop;
    double calls_per_day; /* It is of the simulator, and 0 for what vocal_share gives. */
    /* These are of a folder. */
    double settle_s;
    double stalled_after_s; /* It is 0 for auto. */
    char since[TEXT_BYTES]; /* It is empty for all files; see source_config_since_s. */
};

/* NaN leaves the value as it was. */
struct detection_overrides {
    double low_hz, high_hz, min_duration_ms, max_duration_ms, gap_ms, threshold_db;
};

struct detection_overrides detection_overrides_of(const struct detector_config *detector);

struct cage_config {
    char name[CAGE_BYTES];
    char host[NAME_BYTES]; /* on a hub, of a remote cage; otherwise empty */
    struct source_config source;
    int line; /* of its section in the file, or 0 */
    channel_set channels;
    struct sync_config sync;
    char room[NAME_BYTES];
    int preset; /* enum preset */
    char dictionary[2 * NAME_BYTES];
    char import[TEXT_BYTES], model[TEXT_BYTES];
    const char *import_text, *model_text; /* borrowed, in place of those files; may be NULL */
    char model_checksum[MODEL_ID_BYTES];  /* once the file has been read */
    bool model_only_labels;               /* likewise */
    bool follows_hub;                     /* and so labels with the hub's dictionary of that name */
    bool has_dictionary_per_animal;       /* in place of its own; see call_path_use_dictionary */
    struct detection_overrides detection;
    struct detector_config detector; /* the preset with all settings applied */
};

struct dictionary_config {
    bool enabled;
    int size; /* 0 for auto */
    int min_calls, relearn_calls, sample_calls;
    int method; /* enum method */
    int plain_patches;
    double tau; /* 0 for auto */
    double lambda;
    double cpu_share;
};

struct map_config {
    bool enabled;
    int window_slices, step_slices, dimensions;
    int plain_features;
    double perplexity;
    double max_age_s; /* 0 for off */
    double snapshot_s;
};

struct audio_config {
    bool clips, continuous, keep_speech;
    double margin_ms, quota_mb, reserve_mb;
};

struct capture_config {
    double period_ms;
    char sysfs[TEXT_BYTES];
};

struct mqtt_config {
    char broker[TEXT_BYTES]; /* empty for off */
    int port;                /* 0 for auto */
    bool tls;
    char ca_file[TEXT_BYTES], user[TEXT_BYTES], password_file[TEXT_BYTES];
    char hub[NAME_BYTES];
};

enum notify_format {
    NOTIFY_NTFY,
    NOTIFY_SLACK,
};

struct notify_config {
    char url[TEXT_BYTES], url_file[TEXT_BYTES]; /* Both are empty for off. */
    int format;                                 /* It is an enum notify_format. */
    double fault_after_s;
};

struct simulator_config {
    struct simulation simulation;
    double speed; /* 0 for as fast as it goes */
};

struct config {
    char socket[TEXT_BYTES], state_dir[TEXT_BYTES], host[2 * NAME_BYTES];
    double save_wait_ms;
    char lights[TEXT_BYTES]; /* It is empty if they are not known; see lights_parse. */
    char http_listen[TEXT_BYTES], http_host[TEXT_BYTES];
    struct mqtt_config mqtt;
    struct notify_config notify;
    struct capture_config capture;
    struct detection_overrides detection;
    struct shape_rules shapes;
    bool compares_cages;
    struct dictionary_config dictionary;
    struct map_config map;
    struct audio_config audio;
    struct simulator_config simulator;
    struct cage_config *cages;
    size_t n_cages;
    struct trigger_config *triggers;
    size_t n_triggers;
    struct output_config *outputs;
    size_t n_outputs;
};

/* With every default, and no cages. Paths and the host name are left empty for the caller. */
struct config *config_create(void);
void config_destroy(struct config *config);

/* NULL if there is none of that name. */
struct cage_config *config_cage(const struct config *config, const char *name);

/* A cage with every default and no source, which belongs to no configuration. */
struct cage_config cage_config_default(const char *name);

/* A hub's settings for another host's cage. That is called `name` here, and on its host
 * `name_on_host`, where it names this dictionary. */
struct cage_config cage_config_of_remote(const char *name, const char *host,
                                         const char *name_on_host, enum preset preset,
                                         const char *dictionary);

/* Works out the cage's detector and dictionary, and checks them. */
bool cage_config_resolve(struct cage_config *cage, const struct config *config,
                         struct error *error);

/* After the last setting: resolves every cage, and checks what spans several settings. `path` is
 * that of the file, for errors, or NULL. */
bool config_finish(struct config *config, const char *path, struct error *error);

/* The dashboard's address. Its family is 0 for "off". */
bool config_http_address(const struct config *config, struct sockaddr_storage *address,
                         struct error *error);

bool config_is_hub(const struct config *config);

bool source_config_is_equal(const struct source_config *a, const struct source_config *b);
/* The local midnight with which `since` begins. It is minus infinity if that is empty, and NaN if
 * it is no date. */
double source_config_since_s(const struct source_config *source);
/* Those that it listens to, and its sync channel. */
channel_set cage_config_used_channels(const struct cage_config *cage);
/* Of resolved cages. */
bool cage_config_is_equal(const struct cage_config *a, const struct cage_config *b);

struct learning config_learning(const struct dictionary_config *config, enum call_kind kind);
