/* The defaults. */
#include "base/options.h"

#include "base/math.h"

static int64_t limit_or(int64_t limit, int64_t fallback) { return limit > 0 ? limit : fallback; }

bow_options bow_options_resolve(const bow_options *options) {
    bow_options resolved = options ? *options : (bow_options){0};
    resolved.threads = resolved.threads < 0 ? BOW_ALL_THREADS : (int)limit_or(resolved.threads, 1);

    bow_limits *limits = &resolved.limits;
    limits->depth = bow_min(limit_or(limits->depth, BOW_DEFAULT_DEPTH), BOW_MAX_DEPTH);
    limits->fields = bow_min(limit_or(limits->fields, BOW_DEFAULT_FIELDS), INT32_MAX - 1);
    limits->metadata_bytes = limit_or(limits->metadata_bytes, BOW_DEFAULT_METADATA_BYTES);
    limits->body_bytes = limit_or(limits->body_bytes, BOW_DEFAULT_BODY_BYTES);
    limits->decompressed_bytes =
        limit_or(limits->decompressed_bytes, BOW_DEFAULT_DECOMPRESSED_BYTES);
    limits->dictionary_bytes = limit_or(limits->dictionary_bytes, BOW_DEFAULT_DICTIONARY_BYTES);
    return resolved;
}
