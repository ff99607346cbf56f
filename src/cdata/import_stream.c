/* A reader over a producer's ArrowArrayStream. */
#include "cdata/import.h"

#include "base/memory.h"

typedef struct imported_stream {
    struct ArrowArrayStream stream;
    bow_import_plan plan;
} imported_stream;

static BOW_COLD bow_status fail_with_producer(struct ArrowArrayStream *stream, int code,
                                              bow_error *error) {
    const char *text = stream->get_last_error ? stream->get_last_error(stream) : NULL;
    bow_error_set(error, BOW_PRODUCER, "the producer failed with code %d: %s", code,
                  text && *text ? text : "it gave no message");
    if (error) {
        error->system_code = code;
    }
    return BOW_PRODUCER;
}

static bow_status next_imported_array(const bow_array **out, void *context, bow_error *error) {
    imported_stream *imported = context;
    struct ArrowArray array = {0};
    int code = imported->stream.get_next(&imported->stream, &array);
    if (code != 0) {
        return fail_with_producer(&imported->stream, code, error);
    }
    return array.release ? bow_import_planned(out, &imported->plan, &array, error) : BOW_OK;
}

static int64_t known_dictionaries_size(const bow_import_plan *plan) {
    return plan->field->internal.n_dictionaries * (int64_t)sizeof *plan->known;
}

static bow_status start_known_dictionaries(bow_import_plan *plan, bow_error *error) {
    if (!plan->options.share || plan->field->internal.n_dictionaries == 0) {
        return BOW_OK;
    }
    plan->known =
        bow_allocate_zeroed(&plan->options.common.allocator, known_dictionaries_size(plan));
    return plan->known ? BOW_OK : BOW_FAIL_NO_MEMORY(error);
}

static void release_known_dictionaries(const bow_import_plan *plan) {
    if (plan->known) {
        for (int64_t i = 0; i < plan->field->internal.n_dictionaries; i++) {
            bow_array_release(plan->known[i].values);
        }
        bow_free(&plan->options.common.allocator, plan->known, known_dictionaries_size(plan));
    }
}

static void release_imported_stream(void *context) {
    imported_stream *imported = context;
    release_known_dictionaries(&imported->plan);
    bow_c_stream_release(&imported->stream);
    bow_field_release(imported->plan.field);
    bow_free(&imported->plan.options.common.allocator, imported, sizeof *imported);
}

static bow_status plan_imported_stream(imported_stream *imported, bow_error *error) {
    struct ArrowArrayStream *stream = &imported->stream;
    if (!stream->get_schema || !stream->get_next) {
        return BOW_FAIL(error, BOW_INVALID, "a callback of the ArrowArrayStream is NULL");
    }
    struct ArrowSchema schema = {0};
    int code = stream->get_schema(stream, &schema);
    if (code != 0) {
        return fail_with_producer(stream, code, error);
    }
    bow_status status = bow_import_plan_schema(&imported->plan, &schema, error);
    bow_c_schema_release(&schema);
    return status == BOW_OK ? start_known_dictionaries(&imported->plan, error) : status;
}

bow_status bow_reader_import(bow_reader **out, struct ArrowArrayStream *stream,
                             const bow_import_options *options, bow_error *error) {
    *out = NULL;
    if (!stream || !stream->release) {
        return BOW_FAIL(error, BOW_INVALID, "the ArrowArrayStream is %s",
                        stream ? "already released" : "NULL");
    }
    bow_import_plan plan = bow_import_plan_start(options);
    imported_stream *imported = bow_allocate(&plan.options.common.allocator, sizeof *imported);
    if (!imported) {
        bow_c_stream_release(stream);
        return BOW_FAIL_NO_MEMORY(error);
    }
    *imported = (imported_stream){*stream, plan};
    stream->release = NULL;

    bow_status status = plan_imported_stream(imported, error);
    if (status != BOW_OK) {
        release_imported_stream(imported);
        return status;
    }
    bow_reader_callbacks callbacks = {next_imported_array, release_imported_stream, imported};
    return bow_reader_create(out, imported->plan.field, callbacks, &plan.options.common, error);
}
