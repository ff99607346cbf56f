/* bow dump. */
#include "input.h"
#include "print.h"

static void print_part_heading(const bow_ipc_part *part) {
    static const char *const kinds[] = {"schema", "dictionary", "batch", "end marker", "footer"};
    printf("%" PRId64 ": %s", part->offset, kinds[part->kind]);
    if (part->kind == BOW_IPC_DICTIONARY) {
        printf(" %" PRId64 "%s", part->dictionary_id, part->is_delta ? ", delta" : "");
    }
    if (part->kind != BOW_IPC_END_MARKER) {
        printf(", V%d, metadata %s", part->version, counted(part->metadata_size, "byte").text);
    }
    if (part->kind == BOW_IPC_DICTIONARY || part->kind == BOW_IPC_BATCH) {
        printf(", body %s, %s", counted(part->body_size, "byte").text,
               counted(part->length, "row").text);
    }
    if (part->codec != BOW_CODEC_NONE) {
        printf(", %s", codec_name(part->codec));
    }
    printf("\n");
}

static bow_status print_part(void *context, const bow_ipc_part *part, bow_error *error) {
    (void)context;
    (void)error;
    print_part_heading(part);
    for (int64_t i = 0; i < part->metadata.count; i++) {
        printf("  metadata ");
        print_safe(stdout, part->metadata.entries[i].key);
        printf(" = ");
        print_safe(stdout, part->metadata.entries[i].value);
        printf("\n");
    }
    for (int64_t i = 0; i < part->n_nodes; i++) {
        printf("  node %" PRId64 ": length %" PRId64 ", nulls %" PRId64 "\n", i,
               part->nodes[i].length, part->nodes[i].null_count);
    }
    for (int64_t i = 0; i < part->n_buffers; i++) {
        printf("  %s %" PRId64 ": offset %" PRId64 ", length %" PRId64 "\n",
               part->kind == BOW_IPC_FOOTER ? "block" : "buffer", i, part->buffers[i].start,
               part->buffers[i].length);
    }
    return BOW_OK;
}

static exit_status run_dump(const arguments *args) {
    bow_error error;
    bow_source *source = NULL;
    bow_status status = input_open_source(&source, args->files[0], &args->read.common, &error);
    if (status == BOW_OK) {
        status = bow_ipc_walk(source, print_part, NULL, &args->read.common, &error);
    }
    return status == BOW_OK ? EXIT_FINE : report_error(input_name(args->files[0]), &error);
}

const command dump_command = {
    .name = "dump",
    .operands = "FILE",
    .summary = "List each message with its offset, nodes and buffers",
    .details = "It shows what the file states, right or wrong, as far as it can be followed.\n"
               "A buffer's offset counts from the start of its message's body.\n\n"
               "Examples:\n"
               "  bow dump trades.arrow | grep -v '^ '\n",
    .n_files = 1,
    .run = run_dump,
};
