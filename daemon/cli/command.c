#include "daemon/cli/command.h"

#include "core/memory.h"
#include "daemon/system/log.h"

#include <assert.h>
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    OPTION_CONFIG,
    OPTION_SET,
    OPTION_HELP,
    N_COMMON_OPTIONS,
    FIRST_OPTION_CODE = 256, /* clear of getopt's characters */
};

static const struct command_option common_options[N_COMMON_OPTIONS] = {
    {"config", "FILE", "the configuration"},
    {"set", "SECTION.KEY=VALUE", "change a setting; for a cage, cage.NAME.KEY=VALUE"},
    {"help", NULL, "show this"},
};

static void print_options(const struct command_option *options, size_t max)
{
    for (size_t i = 0; i < max && options[i].name; i++) {
        int width = printf("  --%s %s", options[i].name, options[i].value ? options[i].value : "");
        printf("%*s%s\n", 28 - width, "", options[i].help);
    }
}

static void print_help(const struct command *command)
{
    printf("Usage: squeakd %s [OPTION...]%s%s\n\n%s.\n", command->name,
           command->arguments[0] ? " " : "", command->arguments, command->summary);
    if (command->details)
        printf("\n%s\n", command->details);
    puts("\nOptions:");
    print_options(command->options, MAX_OPTIONS);
    print_options(common_options, N_COMMON_OPTIONS);
}

static void list_options(const struct command *command, struct option *options)
{
    for (int i = 0; i < N_COMMON_OPTIONS + MAX_OPTIONS; i++) {
        const struct command_option *option =
            i < N_COMMON_OPTIONS ? &common_options[i] : &command->options[i - N_COMMON_OPTIONS];
        options[i] = (struct option){.name = option->name,
                                     .has_arg = option->value ? required_argument : no_argument,
                                     .flag = NULL,
                                     .val = FIRST_OPTION_CODE + i};
    }
}

static enum exit_status parse_and_run(struct invocation *invocation, int argc, char **argv)
{
    const struct command *command = invocation->command;
    struct option options[N_COMMON_OPTIONS + MAX_OPTIONS + 1] = {0};
    list_options(command, options);
    for (int code; (code = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
        int index = code == 'h' ? OPTION_HELP : code - FIRST_OPTION_CODE;
        if (index < 0)
            return wrong_call(invocation,
                              code == ':' ? "%s needs a value" : "there is no option %s",
                              argv[optind - 1]);
        if (index == OPTION_HELP) {
            print_help(command);
            return EXIT_OK;
        }
        if (index == OPTION_CONFIG)
            invocation->config.path = optarg;
        else if (index == OPTION_SET)
            invocation->config.assignments[invocation->config.n_assignments++] = optarg;
        else if (command->options[index - N_COMMON_OPTIONS].repeats)
            invocation->repeated[invocation->n_repeated++] = optarg;
        else if (invocation->values[index - N_COMMON_OPTIONS] && optarg)
            return wrong_call(invocation, "--%s is given twice", options[index].name);
        else
            invocation->values[index - N_COMMON_OPTIONS] = optarg ? optarg : "";
    }
    invocation->arguments = argv + optind;
    invocation->n_arguments = (size_t)(argc - optind);
    if (invocation->n_arguments && !command->arguments[0])
        return wrong_call(invocation, "unexpected argument \"%s\"", argv[optind]);
    return command->run(invocation);
}

enum exit_status command_execute(const struct command *command, int argc, char **argv)
{
    struct invocation invocation = {.command = command,
                                    .repeated = NEW_ARRAY(const char *, (size_t)argc),
                                    .config.assignments = NEW_ARRAY(const char *, (size_t)argc)};
    enum exit_status status = parse_and_run(&invocation, argc, argv);
    free(invocation.config.assignments);
    free(invocation.repeated);
    return status;
}

const char *option_text(const struct invocation *invocation, const char *name)
{
    const struct command_option *options = invocation->command->options;
    for (size_t i = 0; i < MAX_OPTIONS && options[i].name; i++)
        if (strcmp(options[i].name, name) == 0)
            return invocation->values[i];
    assert(!"the command has no such option");
    return NULL;
}

bool option_number(const struct invocation *invocation, const char *name, double min, double max,
                   double *number, struct error *error)
{
    const char *text = option_text(invocation, name);
    if (!text)
        return true;
    char *end;
    *number = strtod(text, &end);
    return (end != text && !*end && *number >= min && *number <= max) ||
           error_set(error, "--%s is \"%.40s\", but must be a number from %.15g to %.15g", name,
                     text, min, max);
}

enum exit_status failed(const struct error *error)
{
    log_error("%s", error->message);
    return EXIT_FAILED;
}

enum exit_status misconfigured(const struct error *error)
{
    log_error("%s", error->message);
    return EXIT_WRONG_CALL;
}

enum exit_status wrong_call(const struct invocation *invocation, const char *format, ...)
{
    struct error error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error.message, sizeof error.message, format, arguments);
    va_end(arguments);
    log_error("%s; see \"squeakd %s --help\"", error.message, invocation->command->name);
    return EXIT_WRONG_CALL;
}
