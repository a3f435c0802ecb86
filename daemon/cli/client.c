#include "daemon/cli/client.h"

#include "core/memory.h"
#include "daemon/app/folder.h"
#include "daemon/app/store_config.h"
#include "daemon/cli/readable.h"
#include "daemon/socket/socket.h"
#include "daemon/system/log.h"
#include "proto/status.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>

bool client_read(struct client *client)
{
    ssize_t length = getline(&client->line, &client->capacity, client->stream);
    if (length <= 0 || client->line[length - 1] != '\n')
        return false;
    client->line[length - 1] = '\0';
    return true;
}

void client_close(struct client *client)
{
    if (client->stream)
        fclose(client->stream);
    free(client->line);
    cJSON_Delete(client->reply);
}

enum exit_status status_of_reply(const cJSON *reply)
{
    static const char *const not_the_callers_fault =
        "store_error too_slow too_many_clients cancelled";
    if (strcmp(text_or(reply, "type", ""), "ok") == 0)
        return EXIT_OK;
    log_error("%s", text_or(reply, "message", "the daemon did not answer, and may have stopped"));
    return strstr(not_the_callers_fault, text_or(reply, "code", "")) ? EXIT_FAILED
                                                                     : EXIT_WRONG_CALL;
}

static enum exit_status connect_to_daemon(struct client *client,
                                          const struct invocation *invocation)
{
    struct error error;
    struct config *config = config_load(&invocation->config, CONFIG_FOR_CLIENT, &error);
    if (!config)
        return misconfigured(&error);
    int fd = socket_connect(config->socket, &error);
    config_destroy(config);
    client->stream = fd < 0 ? NULL : fdopen(fd, "r");
    return client->stream ? EXIT_OK : failed(&error);
}

static cJSON *read_reply(struct client *client)
{
    while (client_read(client)) {
        cJSON *message = cJSON_Parse(client->line);
        if (!client->progress || strcmp(text_or(message, "type", ""), "progress") != 0)
            return message;
        if (json_text(message, "stage"))
            progress_begin_stage(client->progress,
                                 progress_stage_named(json_text(message, "stage")),
                                 (uint64_t)json_number(message, "total"));
        progress_advance(client->progress, (uint64_t)json_number(message, "done"));
        cJSON_Delete(message);
    }
    return NULL;
}

/* Returns the rest of the lines. */
static const char *send_line(const struct client *client, const char *lines)
{
    size_t bytes = strcspn(lines, "\n");
    send(fileno(client->stream), lines, bytes, MSG_NOSIGNAL);
    send(fileno(client->stream), "\n", 1, MSG_NOSIGNAL);
    return lines + bytes + (lines[bytes] == '\n');
}

/* Each line is sent once the one before has succeeded. The reply is that to the last. */
static enum exit_status ask_daemon(struct client *client, const struct invocation *invocation,
                                   const char *lines)
{
    enum exit_status status = connect_to_daemon(client, invocation);
    if (status != EXIT_OK)
        return status;
    setsockopt(fileno(client->stream), SOL_SOCKET, SO_RCVTIMEO,
               &(struct timeval){client->timeout_s, 0}, sizeof(struct timeval));
    lines = send_line(client, lines);
    cJSON *hello = client_read(client) ? cJSON_Parse(client->line) : NULL;
    client->reply = hello ? read_reply(client) : NULL;
    while ((status = status_of_reply(client->reply)) == EXIT_OK && *lines) {
        cJSON_Delete(client->reply);
        lines = send_line(client, lines);
        client->reply = read_reply(client);
    }
    const char *version = text_or(hello, "squeakd", SQUEAKD_VERSION);
    if (status == EXIT_WRONG_CALL && strcmp(version, SQUEAKD_VERSION) != 0)
        log_info("The daemon is version %s, and this is %s. After an upgrade, restart it.", version,
                 SQUEAKD_VERSION);
    cJSON_Delete(hello);
    return status;
}

static enum exit_status ask_folder(struct client *client, const struct invocation *invocation,
                                   const char *lines)
{
    struct error error;
    struct config *config =
        config_load_for_store(&invocation->config, CONFIG_IF_GIVEN, client->folder, &error);
    if (!config)
        return misconfigured(&error);
    struct progress *progress = client->progress ? client->progress : &(struct progress){0};
    client->reply = folder_answer(client->folder, config, lines, progress, &error);
    config_destroy(config);
    return client->reply ? status_of_reply(client->reply) : failed(&error);
}

enum exit_status client_ask(struct client *client, const struct invocation *invocation,
                            cJSON *request)
{
    char *line = json_finish(request);
    enum exit_status status = (client->folder ? ask_folder : ask_daemon)(client, invocation, line);
    free(line);
    return status;
}

/* Takes over the parts. The caller frees the text. */
static char *numbered_lines(cJSON *parts)
{
    uint64_t n_parts = (uint64_t)cJSON_GetArraySize(parts);
    char *lines = NULL;
    size_t bytes = 0, capacity = 0;
    for (uint64_t number = 1; number <= n_parts; number++) {
        cJSON *part = cJSON_DetachItemFromArray(parts, 0);
        json_add_whole(part, "part", number);
        json_add_whole(part, "parts", n_parts);
        char *line = json_finish(part);
        RESERVE(lines, capacity, bytes + strlen(line) + 2);
        bytes += (size_t)sprintf(lines + bytes, "%s\n", line);
        free(line);
    }
    cJSON_Delete(parts);
    return lines ? lines : memory_text("");
}

enum exit_status client_send_parts(const struct invocation *invocation, const char *folder,
                                   cJSON *parts)
{
    char *lines = numbered_lines(parts);
    struct client client = {.folder = folder};
    enum exit_status status = (folder ? ask_folder : ask_daemon)(&client, invocation, lines);
    client_close(&client);
    free(lines);
    return status;
}
