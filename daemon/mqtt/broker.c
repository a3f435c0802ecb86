#include "daemon/mqtt/broker.h"

#include "core/memory.h"
#include "daemon/system/clock.h"
#include "daemon/system/files.h"
#include "daemon/system/log.h"
#include "daemon/system/worker.h"

#include <errno.h>
#include <mosquitto.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

enum {
    KEEPALIVE_S = 15,
    MAX_SECRET_BYTES = 1 << 20,
    MAX_PARTING_ROUNDS = 100,
};
static const double retry_s = 1;
static const double max_connect_s = 10;
static const double max_name_lookup_s = 300; /* of several name servers, each tried several times */

struct broker {
    const struct config *config;
    const char *store, *will;
    struct broker_listener listener;
    struct mosquitto *client; /* a new one for each attempt; NULL between them */
    bool is_connected;
    double attempted_s;
    struct error trouble, reason; /* the second is of this attempt */
    int parting_id;
    /* The listener is told once libmosquitto holds none of its locks. */
    struct mosquitto_message *received;
    size_t n_received, capacity;
};

/* Empty if there is no such file. NULL on failure. */
static char *read_password(const struct mqtt_config *config, struct error *error)
{
    char *text = config->password_file[0]
                     ? file_read(config->password_file, MAX_SECRET_BYTES, NULL, error)
                     : memory_text("");
    if (text)
        text[strcspn(text, "\r\n")] = '\0';
    return text;
}

bool broker_check(const struct mqtt_config *config, struct error *error)
{
    if (!config->broker[0])
        return true;
    char *password = read_password(config, error);
    char *authority = config->ca_file[0] ? file_read(config->ca_file, MAX_SECRET_BYTES, NULL, error)
                                         : memory_text("");
    bool is_readable = password && authority;
    free(password);
    free(authority);
    return is_readable || error_prefix(error, "[mqtt]");
}

static void on_connect(struct mosquitto *client, void *user, int result)
{
    (void)client;
    struct broker *broker = user;
    if (result) {
        error_write(&broker->reason, "%s", mosquitto_connack_string(result));
        return;
    }
    broker->is_connected = true;
    broker->trouble = (struct error){0};
}

static void on_publish(struct mosquitto *client, void *user, int id)
{
    (void)client;
    struct broker *broker = user;
    if (id == broker->parting_id)
        broker->parting_id = 0;
    broker->listener.delivered(broker->listener.user, id);
}

static void on_message(struct mosquitto *client, void *user,
                       const struct mosquitto_message *message)
{
    (void)client;
    struct broker *broker = user;
    RESERVE(broker->received, broker->capacity, broker->n_received + 1);
    if (message->payloadlen > 0 &&
        mosquitto_message_copy(&broker->received[broker->n_received], message) == MOSQ_ERR_SUCCESS)
        broker->n_received++;
}

/* Only the log says what is wrong with a certificate. */
static void on_log(struct mosquitto *client, void *user, int level, const char *text)
{
    (void)client;
    struct broker *broker = user;
    if (level == MOSQ_LOG_ERR && !broker->reason.message[0])
        error_write(&broker->reason, "%s", text);
}

static void drop(struct broker *broker, int result)
{
    const struct mqtt_config *config = &broker->config->mqtt;
    const char *reason =
        broker->reason.message[0] ? broker->reason.message : mosquitto_strerror(result);
    struct error trouble;
    error_write(&trouble, "%.200s, port %d%s: %.400s", config->broker, config->port,
                config->tls ? ", with TLS" : "", reason);
    if (strcmp(trouble.message, broker->trouble.message) != 0)
        log_warning("no broker at %s", trouble.message);
    broker->trouble = trouble;
    broker->is_connected = false;
    mosquitto_destroy(broker->client);
    broker->client = NULL;
}

static int set_credentials(struct broker *broker)
{
    const struct mqtt_config *config = &broker->config->mqtt;
    char *password = read_password(config, &broker->reason);
    int result = !password         ? MOSQ_ERR_AUTH
                 : config->user[0] ? mosquitto_username_pw_set(broker->client, config->user,
                                                               password[0] ? password : NULL)
                                   : MOSQ_ERR_SUCCESS;
    free(password);
    if (result || !config->tls)
        return result;
    return config->ca_file[0]
               ? mosquitto_tls_set(broker->client, config->ca_file, NULL, NULL, NULL, NULL)
               : mosquitto_int_option(broker->client, MOSQ_OPT_TLS_USE_OS_CERTS, 1);
}

static int attempt(struct broker *broker)
{
    const struct config *config = broker->config;
    char *id = memory_format("squeakd-%s-%s", config->host, broker->store);
    char *topic = memory_format("squeakd/%s/-/status", config->host);
    struct mosquitto *client = broker->client = mosquitto_new(id, true, broker);
    broker->attempted_s = clock_steady_s(system_clock);
    broker->reason = (struct error){0};
    int result =
        client ? mosquitto_will_set(client, topic, (int)strlen(broker->will), broker->will, 1, true)
               : MOSQ_ERR_ERRNO;
    free(topic);
    free(id);
    if (result)
        return result;
    mosquitto_connect_callback_set(client, on_connect);
    mosquitto_publish_callback_set(client, on_publish);
    mosquitto_message_callback_set(client, on_message);
    mosquitto_log_callback_set(client, on_log);
    mosquitto_int_option(client, MOSQ_OPT_TCP_NODELAY, 1);
    result = set_credentials(broker);
    worker_allow_wait(max_name_lookup_s); /* even the asynchronous call waits for that */
    return result ? result
                  : mosquitto_connect_async(client, config->mqtt.broker, config->mqtt.port,
                                            KEEPALIVE_S);
}

/* With TLS, libmosquitto 2.0 takes a refused connection for a handshake that is not yet done. */
static bool is_closed(struct mosquitto *client)
{
    struct pollfd socket = {.fd = mosquitto_socket(client)};
    return poll(&socket, 1, 0) > 0 && socket.revents & POLLHUP;
}

static int exchange(struct broker *broker, int wait_ms)
{
    bool was_connected = broker->is_connected;
    int result = mosquitto_loop(broker->client, wait_ms, 1);
    int cause = errno;
    if (broker->is_connected && !was_connected) {
        log_info("connected to the broker %s", broker->config->mqtt.broker);
        broker->listener.connected(broker->listener.user);
    }
    for (size_t i = 0; i < broker->n_received; i++) {
        struct mosquitto_message *message = &broker->received[i]; /* a copy ends with a NUL */
        broker->listener.message(broker->listener.user, message->topic, message->payload,
                                 (size_t)message->payloadlen);
        mosquitto_message_free_contents(message);
    }
    broker->n_received = 0;
    errno = cause;
    return result;
}

void broker_work(struct broker *broker, int wait_ms)
{
    double waited_s = clock_steady_s(system_clock) - broker->attempted_s;
    int result = MOSQ_ERR_SUCCESS;
    if (!broker->client && waited_s >= retry_s) {
        result = attempt(broker);
    } else if (broker->client && !broker->is_connected && waited_s > max_connect_s) {
        errno = ETIMEDOUT;
        result = MOSQ_ERR_ERRNO;
    } else if (broker->client) {
        result = exchange(broker, wait_ms);
    }
    if (!result && broker->client && !broker->is_connected && is_closed(broker->client)) {
        errno = ECONNREFUSED;
        result = MOSQ_ERR_ERRNO;
    }
    if (result)
        drop(broker, result);
    if (!broker->is_connected) /* a handshake that cannot go on would spin */
        thread_sleep(0.01);
}

struct broker *broker_create(const struct config *config, const char *store, const char *will,
                             struct broker_listener listener)
{
    mosquitto_lib_init();
    struct broker *broker = NEW(struct broker);
    *broker = (struct broker){.config = config,
                              .store = store,
                              .will = will,
                              .listener = listener,
                              .attempted_s = -INFINITY,
                              .trouble = {"not connected yet"}};
    return broker;
}

void broker_destroy(struct broker *broker)
{
    broker->parting_id = broker_publish(broker, "-", "status", broker->will, DELIVER_AND_RETAIN);
    for (int i = 0; broker->parting_id && broker->is_connected && i < MAX_PARTING_ROUNDS; i++)
        broker_work(broker, 10);
    if (broker->is_connected && !broker->parting_id)
        mosquitto_disconnect(broker->client);
    mosquitto_destroy(broker->client);
    mosquitto_lib_cleanup();
    free(broker->received);
    free(broker);
}

bool broker_is_connected(const struct broker *broker)
{
    return broker->is_connected;
}

const struct error *broker_trouble(const struct broker *broker)
{
    return &broker->trouble;
}

int broker_publish(struct broker *broker, const char *cage, const char *rest, const char *text,
                   enum mqtt_delivery delivery)
{
    if (!broker->is_connected ||
        (delivery == DELIVER_IF_IDLE && mosquitto_want_write(broker->client)))
        return 0;
    int id = 0;
    char *topic =
        memory_format("squeakd/%s/%s/%s", broker->config->host, cage && cage[0] ? cage : "-", rest);
    int result = mosquitto_publish(broker->client, &id, topic, (int)strlen(text), text,
                                   delivery != DELIVER_IF_IDLE, delivery == DELIVER_AND_RETAIN);
    free(topic);
    return result ? 0 : id;
}

void broker_subscribe(struct broker *broker, const char *host, const char *cage, const char *rest)
{
    char *topic = memory_format("squeakd/%s/%s/%s", host, cage, rest);
    mosquitto_subscribe(broker->client, NULL, topic, 1);
    free(topic);
}
