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
    *client = (struct client){0};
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
        for (size_t stage = 0; stage < N_JOB_STAGES; stage++)
            if (strcmp(text_or(message, "stage", ""), job_stage_names[stage]) == 0)
                progress_begin_stage(client->progress, job_stage_names[stage],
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
                                   const char *lines, int timeout_s, cJSON **reply)
{
    *reply = NULL;
    enum exit_status status = connect_to_daemon(client, invocation);
    if (status == EXIT_OK) {
        setsockopt(fileno(client->stream), SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){timeout_s, 0},
                   sizeof(struct timeval));
        lines = send_line(client, lines);
        cJSON *hello = client_read(client) ? cJSON_Parse(client->line) : NULL;
        *reply = hello ? read_reply(client) : NULL;
        while ((status = status_of_reply(*reply)) == EXIT_OK && *lines) {
            cJSON_Delete(*reply);
            lines = send_line(client, lines);
            *reply = read_reply(client);
        }
        const char *version = text_or(hello, "squeakd", SQUEAKD_VERSION);
        if (status == EXIT_WRONG_CALL && strcmp(version, SQUEAKD_VERSION) != 0)
            log_info("The daemon is version %s, and this is %s. After an upgrade, restart it.",
                     version, SQUEAKD_VERSION);
        cJSON_Delete(hello);
    }
    if (status != EXIT_OK) {
        cJSON_Delete(*reply);
        client_close(client);
    }
    return status;
}

enum exit_status client_ask(struct client *client, const struct invocation *invocation,
                            cJSON *request, int timeout_s, cJSON **reply)
{
    char *line = json_finish(request);
    enum exit_status status = ask_daemon(client, invocation, line, timeout_s, reply);
    free(line);
    return status;
}

static enum exit_status ask_folder(const struct invocation *invocation, const char *folder,
                                   const char *lines, struct progress *progress, cJSON **reply)
{
    struct error error;
    struct config *config =
        config_load_for_store(&invocation->config, CONFIG_IF_GIVEN, folder, &error);
    *reply = config ? folder_answer(folder, config, lines, progress, &error) : NULL;
    enum exit_status status = !config  ? misconfigured(&error)
                              : *reply ? status_of_reply(*reply)
                                       : failed(&error);
    if (status != EXIT_OK)
        cJSON_Delete(*reply);
    config_destroy(config);
    return status;
}

enum exit_status client_ask_folder(const struct invocation *invocation, const char *folder,
                                   cJSON *request, struct progress *progress, cJSON **reply)
{
    char *line = json_finish(request);
    enum exit_status status = ask_folder(invocation, folder, line, progress, reply);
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
    struct client client = {0};
    cJSON *reply;
    enum exit_status status =
        folder ? ask_folder(invocation, folder, lines, &(struct progress){0}, &reply)
               : ask_daemon(&client, invocation, lines, 0, &reply);
    if (status == EXIT_OK)
        cJSON_Delete(reply);
    client_close(&client);
    free(lines);
    return status;
}
