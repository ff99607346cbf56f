/* bow: looks inside, checks, converts and repairs Apache Arrow IPC files and streams. */
#include "command.h"
#include "print.h"
#include "system.h"

#include <errno.h>

static const command *const commands[] = {
    &schema_command, &info_command,    &head_command, &cat_command,    &validate_command,
    &dump_command,   &convert_command, &diff_command, &repair_command, NULL};

static void print_overview(FILE *to) {
    (void)fputs("Usage: bow COMMAND [OPTION...] FILE...\n\n"
                "Look inside, check, convert and repair Apache Arrow IPC files and streams.\n\n"
                "Commands:\n",
                to);
    for (const command *const *each = commands; *each; each++) {
        (void)fprintf(to, "  %-10s%s\n", (*each)->name, (*each)->summary);
    }
    (void)fputs("\nExamples:\n"
                "  bow head trades.arrow\n"
                "  bow cat trades.arrow --format jsonl | jq .price\n"
                "  bow convert day*.arrow -o month.arrow --compression zstd\n\n"
                "A FILE of - is standard input or output. The exit status is 0 if all is well,\n"
                "1 for invalid data or a difference, and 2 for wrong usage or an I/O failure.\n"
                "See also 'bow COMMAND --help' and 'bow --version'.\n",
                to);
}

static bool is_help(const char *word) {
    return strcmp(word, "help") == 0 || strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0;
}

static exit_status dispatch(int argc, char **argv) {
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_TROUBLE;
    }
    bool wants_help = is_help(argv[1]);
    if (wants_help && argc == 2) {
        print_overview(stdout);
        return EXIT_FINE;
    }
    if (strcmp(argv[1], "--version") == 0 || strcmp(argv[1], "-V") == 0) {
        printf("bow %s\n", bow_version());
        return EXIT_FINE;
    }
    const char *name = argv[1 + wants_help];
    for (const command *const *each = commands; *each; each++) {
        if (strcmp(name, (*each)->name) != 0) {
            continue;
        }
        if (wants_help) {
            command_print_help(*each);
            return EXIT_FINE;
        }
        return command_run(*each, argc - 1, argv + 1);
    }
    report(name, "no such command; 'bow --help' lists them");
    return EXIT_TROUBLE;
}

int main(int argc, char **argv) {
    system_start();
    exit_status status = dispatch(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        report("standard output", strerror(errno));
        status = EXIT_TROUBLE;
    }
    system_end();
    return (int)status;
}
