/* A command's options: reading them, and describing them. */
#include "command.h"

#include "print.h"
#include "system.h"

#include <errno.h>
#include <getopt.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>

/* getopt_long gives this plus the option's id for a long option. */
enum { LONG_OPTION = 256 };

static const struct option_info {
    char letter;
    const char *name;
    const char *value; /* its placeholder, or its choices; NULL for a flag */
    const char *help;
} all_options[OPTION_COUNT] = {
    [OPTION_OUTPUT] = {'o', "output", "OUT", "where to write; it may be an input"},
    [OPTION_ROWS] = {'n', "rows", "N", "rows to show (default: 10)"},
    [OPTION_DIFFERENCES] = {'n', "rows", "N", "differing rows to show (default: 10)"},
    [OPTION_COLUMNS] = {'c', "columns", "A,B", "only these columns, in this order"},
    [OPTION_TEXT_FORMAT] = {'f', "format", "table|jsonl", "default: table"},
    [OPTION_IPC_FORMAT] = {'f', "format", "stream|file", "default: stream for - and *.arrows"},
    [OPTION_COMPRESSION] = {0, "compression", "none|lz4|zstd", "default: none"},
    [OPTION_LEVEL] = {0, "level", "N", "the codec's level (default: a fast one)"},
    [OPTION_BATCH_ROWS] = {0, "batch-rows", "N", "rows in each batch (default: as read)"},
    [OPTION_WIDTH] = {'w', "width", "N", "cells to fit, or 0 (default: the terminal's)"},
    [OPTION_STRICT] = {0, "strict", NULL, "also check the rules for values"},
    [OPTION_METADATA] = {0, "metadata", NULL, "also compare metadata, flags and inner names"},
    [OPTION_JSON] = {0, "json", NULL, "print JSON"},
    [OPTION_THREADS] = {'j', "threads", "N", "the most threads (default: one a processor)"},
    [OPTION_LIMIT] = {0, "limit", "NAME=VALUE", "change a limit, as in body_bytes=100G"},
    [OPTION_HELP] = {'h', "help", NULL, "show this help"},
};

static bool takes_option(const command *self, int id) {
    return ((self->options | TAKES(LIMIT) | TAKES(HELP)) >> id) & 1;
}

void command_print_help(const command *self) {
    printf("Usage: bow %s [OPTION...] %s\n\n%s.\n%s\nOptions:\n", self->name, self->operands,
           self->summary, self->details);
    for (int id = 0; id < OPTION_COUNT; id++) {
        const struct option_info *option = &all_options[id];
        if (takes_option(self, id)) {
            int width = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
            width += printf("--%s %s", option->name, option->value ? option->value : "");
            printf("%*s%s\n", 35 - width, "", option->help);
        }
    }
}

/* ---- Values ---- */

typedef struct parser {
    const command *command;
    arguments args;
    bool wants_help;
    bool failed;
} parser;

static void BOW_PRINTF(2, 3) fail_usage(parser *self, const char *format, ...) {
    char message[512];
    va_list values;
    va_start(values, format);
    (void)vsnprintf(message, sizeof message, format, values);
    va_end(values);
    if (!self->failed) {
        report(NULL, message);
        (void)fprintf(stderr, "Try 'bow %s --help'.\n", self->command->name);
    }
    self->failed = true;
}

static int64_t parse_number(parser *self, option_id id, const char *text, int64_t least,
                            int64_t most) {
    char *end = NULL;
    errno = 0;
    int64_t value = strtoll(text, &end, 10);
    if (end == text || *end || errno != 0 || value < least || value > most) {
        fail_usage(self, "--%s takes a number from %" PRId64 " to %" PRId64 ", not '%s'",
                   all_options[id].name, least, most, text);
    }
    return value;
}

/* The position of `text` among the option's choices. */
static int parse_choice(parser *self, option_id id, const char *text) {
    const char *choice = all_options[id].value;
    for (int position = 0; *choice; position++) {
        bow_string word = {choice, strcspn(choice, "|")};
        if (bow_string_equals(word, bow_string_from(text))) {
            return position;
        }
        choice += word.size + (choice[word.size] == '|');
    }
    fail_usage(self, "--%s takes %s, not '%s'", all_options[id].name, all_options[id].value, text);
    return 0;
}

/* Adds the names in a list, where a backslash takes the next character as it is. */
static void parse_columns(parser *self, char *text) {
    bow_ipc_read_options *read = &self->args.read;
    size_t most = (size_t)read->n_columns + strlen(text) + 1;
    bow_string *names = or_exit(realloc((void *)read->columns, most * sizeof *names));
    read->columns = names;
    for (bool more = true; more; more = *text++ == ',') {
        bow_string *name = &names[read->n_columns++];
        *name = (bow_string){text, 0};
        for (char *to = text; *text && *text != ','; text++) {
            text += text[0] == '\\' && text[1];
            to[name->size++] = *text;
        }
    }
}

static int64_t *find_limit(bow_limits *limits, bow_string name) {
    const struct {
        const char *name;
        int64_t *value;
    } all[] = {{"depth", &limits->depth},
               {"fields", &limits->fields},
               {"metadata_bytes", &limits->metadata_bytes},
               {"body_bytes", &limits->body_bytes},
               {"decompressed_bytes", &limits->decompressed_bytes},
               {"dictionary_bytes", &limits->dictionary_bytes}};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++) {
        if (bow_string_equals(name, bow_string_from(all[i].name))) {
            return all[i].value;
        }
    }
    return NULL;
}

/* A positive number, times a power of 1,024 if it ends in K, M, G or T; or else 0. */
static int64_t amount_of(const char *text) {
    static const char units[] = "KMGT";
    char *end = NULL;
    errno = 0;
    int64_t value = strtoll(text, &end, 10);
    const char *unit = *end ? strchr(units, *end) : NULL;
    int shift = unit ? 10 * (int)(unit - units + 1) : 0;
    bool is_right = errno == 0 && !end[unit != NULL] && value > 0 && value <= INT64_MAX >> shift;
    return is_right ? value << shift : 0;
}

static void parse_limit(parser *self, const char *text) {
    bow_limits *limits = &self->args.read.common.limits;
    bow_string name = {text, strcspn(text, "=")};
    int64_t *limit = find_limit(limits, name);
    if (!limit) {
        fail_usage(self,
                   "--limit takes depth, fields, metadata_bytes, body_bytes, decompressed_bytes "
                   "or dictionary_bytes, not '%.*s'",
                   (int)name.size, name.data);
        return;
    }
    *limit = text[name.size] ? amount_of(text + name.size + 1) : 0;
    if (*limit == 0) {
        fail_usage(self, "--limit takes a positive number, as in %.*s=100 or 2G, not '%s'",
                   (int)name.size, name.data, text);
    } else if (limits->depth > BOW_MAX_DEPTH) {
        fail_usage(self, "--limit takes a depth of at most %d", BOW_MAX_DEPTH);
    }
}

static void set_option(parser *self, option_id id, char *text) {
    arguments *args = &self->args;
    switch (id) {
    case OPTION_OUTPUT: args->output = text; break;
    case OPTION_ROWS:
    case OPTION_DIFFERENCES: args->count = parse_number(self, id, text, 0, INT64_MAX); break;
    case OPTION_COLUMNS: parse_columns(self, text); break;
    case OPTION_TEXT_FORMAT: args->json = parse_choice(self, id, text) == 1; break;
    case OPTION_IPC_FORMAT:
        args->write.format = (bow_ipc_format)parse_choice(self, id, text);
        args->has_format = true;
        break;
    case OPTION_COMPRESSION: args->write.codec = (bow_codec)parse_choice(self, id, text); break;
    case OPTION_LEVEL: args->write.level = (int)parse_number(self, id, text, -100, 22); break;
    case OPTION_BATCH_ROWS: args->batch_rows = parse_number(self, id, text, 1, INT64_MAX); break;
    case OPTION_WIDTH: args->width = (int)parse_number(self, id, text, 0, 100000); break;
    case OPTION_STRICT: args->read.common.validation = BOW_VALIDATE_STRICT; break;
    case OPTION_METADATA: args->metadata = true; break;
    case OPTION_JSON: args->json = true; break;
    case OPTION_THREADS:
        args->read.common.threads = (int)parse_number(self, id, text, 1, 1024);
        break;
    case OPTION_LIMIT: parse_limit(self, text); break;
    default: self->wants_help = true;
    }
}

/* ---- The command line ---- */

typedef struct getopt_tables {
    char letters[2 * OPTION_COUNT + 3];
    struct option words[OPTION_COUNT + 1];
    option_id by_letter[UCHAR_MAX + 1];
} getopt_tables;

static void fill_getopt_tables(getopt_tables *tables, const command *self) {
    /* The colon asks for no messages. The dash asks for operands in their place, so that options
     * may follow them whatever POSIXLY_CORRECT says. */
    *tables = (getopt_tables){.letters = "-:"};
    char *letter = tables->letters + 2;
    struct option *word = tables->words;
    for (int id = 0; id < OPTION_COUNT; id++) {
        const struct option_info *option = &all_options[id];
        if (!takes_option(self, id)) {
            continue;
        }
        *word++ = (struct option){option->name, option->value ? required_argument : no_argument,
                                  NULL, LONG_OPTION + id};
        if (option->letter) {
            tables->by_letter[(int)option->letter] = (option_id)id;
            *letter++ = option->letter;
        }
        if (option->letter && option->value) {
            *letter++ = ':';
        }
    }
}

static void parse_words(parser *self, int argc, char **argv) {
    getopt_tables tables;
    fill_getopt_tables(&tables, self->command);
    arguments *args = &self->args;
    for (int code; (code = getopt_long(argc, argv, tables.letters, tables.words, NULL)) != -1;) {
        if (code == 1) {
            args->files[args->n_files++] = optarg;
        } else if (code == ':') {
            fail_usage(self, "%s needs a value", argv[optind - 1]);
        } else if (code == '?' && optopt > 0 && optopt < LONG_OPTION) {
            fail_usage(self, "%s has no option -%c", self->command->name, optopt);
        } else if (code == '?') {
            fail_usage(self, "%s has no option %s", self->command->name, argv[optind - 1]);
        } else {
            set_option(self,
                       code >= LONG_OPTION ? (option_id)(code - LONG_OPTION)
                                           : tables.by_letter[code],
                       optarg);
        }
    }
    while (optind < argc) {
        args->files[args->n_files++] = argv[optind++];
    }
}

static void check_operands(parser *self) {
    const command *chosen = self->command;
    const arguments *args = &self->args;
    bool is_right = chosen->n_files > 0 ? args->n_files == chosen->n_files : args->n_files > 0;
    if (!is_right || (takes_option(chosen, OPTION_OUTPUT) && !args->output)) {
        fail_usage(self, "%s takes %s", chosen->name, chosen->operands);
    }
    int n_dashes = 0;
    for (int i = 0; i < args->n_files; i++) {
        n_dashes += strcmp(args->files[i], "-") == 0;
    }
    if (n_dashes > 1) {
        fail_usage(self, "standard input can be read only once");
    }
    if (args->write.level != 0 && args->write.codec == BOW_CODEC_NONE) {
        fail_usage(self, "--level needs --compression");
    }
}

exit_status command_run(const command *self, int argc, char **argv) {
    bow_options common = {.threads = BOW_ALL_THREADS, .is_cancelled = system_is_interrupted};
    parser line = {.command = self,
                   .args = {.files = or_exit(calloc((size_t)argc, sizeof *argv)),
                            .count = 10,
                            .width = -1,
                            .read = {.common = common, .whole_input = true}}};
    parse_words(&line, argc, argv);
    line.args.write.common = line.args.read.common;
    exit_status status = EXIT_FINE;
    if (line.wants_help && !line.failed) {
        command_print_help(self);
    } else {
        check_operands(&line);
        status = line.failed ? EXIT_TROUBLE : self->run(&line.args);
    }
    free((void *)line.args.read.columns);
    free((void *)line.args.files);
    return status;
}
