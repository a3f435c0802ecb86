/* What every subcommand has in common. */
#pragma once
#include "daemon/app/config_files.h"

enum {
    MAX_OPTIONS = 24,
};

enum exit_status {
    EXIT_OK,
    EXIT_FAILED,
    EXIT_WRONG_CALL, /* or configuration */
};

struct command_option {
    const char *name;
    const char *value; /* what it takes, for the help; NULL for a flag */
    const char *help;
    bool repeats; /* one option of a command may */
};

struct invocation;

struct command {
    const char *name, *arguments, *summary;
    const char *details; /* may be NULL */
    struct command_option options[MAX_OPTIONS];
    enum exit_status (*run)(const struct invocation *invocation);
};

struct invocation {
    const struct command *command;
    struct config_sources config; /* from --config and --set */
    const char *values[MAX_OPTIONS];
    const char **repeated; /* every value of the option that repeats */
    size_t n_repeated;
    char **arguments;
    size_t n_arguments;
};

/* argv[0] is the command's name. Handles --help, --config and --set. */
enum exit_status command_execute(const struct command *command, int argc, char **argv);

/* NULL if it was not given. */
const char *option_text(const struct invocation *invocation, const char *name);
/* Leaves *number alone if it was not given. */
bool option_number(const struct invocation *invocation, const char *name, double min, double max,
                   double *number, struct error *error);

/* Both log the error, and return the status. */
enum exit_status failed(const struct error *error);
enum exit_status misconfigured(const struct error *error);
/* Also points to the help. */
__attribute__((format(printf, 2, 3))) enum exit_status
wrong_call(const struct invocation *invocation, const char *format, ...);

extern const struct command run_command, demo_command, analyze_command, merge_command,
    devices_command, check_command, settings_command, status_command, watch_command,
    dashboard_command, dictionary_command, compare_command, score_command, simulate_command,
    trial_command, digest_command, pause_command, resume_command, sync_command, report_command,
    export_command, train_command;
