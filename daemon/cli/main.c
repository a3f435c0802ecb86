#include "core/memory.h"
#include "core/text.h"
#include "daemon/cli/blas.h"
#include "daemon/cli/command.h"
#include "daemon/system/child.h"
#include "daemon/system/log.h"

#include <sqlite3.h>
#include <stdio.h>
#include <string.h>

static const struct command *const commands[] = {
    &run_command,       &demo_command,       &analyze_command, &merge_command,  &devices_command,
    &check_command,     &settings_command,   &status_command,  &digest_command, &watch_command,
    &dashboard_command, &dictionary_command, &compare_command, &score_command,  &trial_command,
    &pause_command,     &resume_command,     &sync_command,    &report_command, &export_command,
    &train_command,     &simulate_command,
};

static void print_help(FILE *out)
{
    fputs("Usage: squeakd COMMAND [OPTION...]\n\n"
          "Finds, labels and maps the calls of mice, rats and finches.\n\nCommands:\n",
          out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  %-12s%s\n", commands[i]->name, commands[i]->summary);
    fputs("\n\"squeakd COMMAND --help\" says more.\n", out);
}

static enum exit_status dispatch(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : "";
    if (strcmp(name, "--version") == 0) {
        puts("squeakd " SQUEAKD_VERSION);
        return EXIT_OK;
    }
    if (!name[0] || strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 ||
        strcmp(name, "help") == 0) {
        print_help(name[0] ? stdout : stderr);
        return name[0] ? EXIT_OK : EXIT_WRONG_CALL;
    }
    if (!blas_is_safe_on_threads()) {
        log_error(
            "this is the serial build of OpenBLAS, which gives wrong results to two threads; "
            "install its pthread build (libopenblas0-pthread), and let libopenblas.so.0 be that");
        return EXIT_FAILED;
    }
    struct suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(name, commands[i]->name) == 0)
            return command_execute(commands[i], argc - 1, argv + 1);
        suggestion_consider(&suggestion, commands[i]->name);
    }
    log_error("there is no command \"%s\"; try \"squeakd %s\"", name,
              suggestion.best ? suggestion.best : "--help");
    return EXIT_WRONG_CALL;
}

int main(int argc, char **argv)
{
    blas_finish_loading();
    child_take_role();
    /* Counting its memory takes a lock, by which a nice reader could hold up the store. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    enum exit_status status = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        log_error("cannot write to standard output");
        status = EXIT_FAILED;
    }
    log_flush();
    return (int)status;
}
