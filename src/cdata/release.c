/* Releasing the C structs. Each is marked afterwards, in case its producer forgets to. */
#include <bowstring/cdata.h>

void bow_c_schema_release(struct ArrowSchema *schema) {
    if (schema && schema->release) {
        schema->release(schema);
        schema->release = NULL;
    }
}

void bow_c_array_release(struct ArrowArray *array) {
    if (array && array->release) {
        array->release(array);
        array->release = NULL;
    }
}

void bow_c_stream_release(struct ArrowArrayStream *stream) {
    if (stream && stream->release) {
        stream->release(stream);
        stream->release = NULL;
    }
}
