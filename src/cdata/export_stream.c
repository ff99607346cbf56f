/* Exporting a reader as an ArrowArrayStream. */
#include "array/reader.h"

#include <bowstring/cdata.h>

#include <errno.h>

typedef struct exported_stream {
    bow_reader *reader;
    /* Made at once, so that a schema that cannot be exported fails the export itself. */
    struct ArrowSchema first_schema;
    int failed_pull; /* the code that every later pull repeats, or 0 */
    bow_error error;
} exported_stream;

static int errno_of_error(const bow_error *error) {
    switch (error->status) {
    case BOW_UNSUPPORTED: return ENOSYS;
    case BOW_NO_MEMORY: return ENOMEM;
    case BOW_CANCELLED: return ECANCELED;
    case BOW_IO:
    case BOW_PRODUCER: return error->system_code != 0 ? error->system_code : EIO;
    default: return EINVAL;
    }
}

static int get_exported_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
    exported_stream *exported = stream->private_data;
    if (exported->first_schema.release) {
        *out = exported->first_schema;
        exported->first_schema.release = NULL;
        return 0;
    }
    bow_status status = bow_field_export(out, exported->reader->field, &exported->error);
    return status == BOW_OK ? 0 : errno_of_error(&exported->error);
}

static int get_exported_array(struct ArrowArrayStream *stream, struct ArrowArray *out) {
    exported_stream *exported = stream->private_data;
    *out = (struct ArrowArray){0};
    if (exported->failed_pull == 0) {
        const bow_array *array = NULL;
        bow_status status = bow_reader_next(&array, exported->reader, &exported->error);
        if (array) {
            status = bow_array_export(NULL, out, array, &exported->error);
            bow_array_release(array);
        }
        exported->failed_pull = status == BOW_OK ? 0 : errno_of_error(&exported->error);
    }
    return exported->failed_pull;
}

static const char *get_exported_error(struct ArrowArrayStream *stream) {
    const exported_stream *exported = stream->private_data;
    return exported->error.status == BOW_OK ? NULL : exported->error.message;
}

static void release_exported_stream(struct ArrowArrayStream *stream) {
    exported_stream *exported = stream->private_data;
    bow_reader *reader = exported->reader;
    bow_c_schema_release(&exported->first_schema);
    bow_free(&reader->options.allocator, exported, sizeof *exported);
    bow_reader_release(reader);
    stream->release = NULL;
}

bow_status bow_reader_export(struct ArrowArrayStream *out, bow_reader *reader, bow_error *error) {
    *out = (struct ArrowArrayStream){0};
    exported_stream *exported = bow_allocate(&reader->options.allocator, sizeof *exported);
    if (!exported) {
        bow_reader_release(reader);
        return BOW_FAIL_NO_MEMORY(error);
    }
    exported->reader = reader;
    exported->failed_pull = 0;
    exported->error.status = BOW_OK;
    *out = (struct ArrowArrayStream){get_exported_schema, get_exported_array, get_exported_error,
                                     release_exported_stream, exported};
    bow_status status = bow_field_export(&exported->first_schema, reader->field, error);
    if (status != BOW_OK) {
        release_exported_stream(out);
    }
    return status;
}
