/* Telling what an input is from its first bytes. */
#include "ipc/message.h"

/* Whether the two agree for as far as both go. */
static bool begins_like(bow_string start, bow_string magic) {
    return memcmp(start.data, magic.data, start.size < magic.size ? start.size : magic.size) == 0;
}

static const char *name_foreign_format(bow_string start) {
    static const struct {
        bow_string magic;
        const char *name;
    } formats[] = {
        {BOW_STRING("PAR1"), "a Parquet file"},
        {BOW_STRING("PARE"), "an encrypted Parquet file"},
        {BOW_STRING("FEA1"), "a Feather V1 file"},
        {BOW_STRING("Obj\x01"), "an Avro file"},
        {BOW_STRING("SQLite f"), "an SQLite database"},
        {BOW_STRING("PK\x03\x04"), "a zip archive"},
        {BOW_STRING("\x1F\x8B\x08"), "compressed with gzip"},
        {BOW_STRING("\x28\xB5\x2F\xFD"), "compressed with zstd"},
        {BOW_STRING("\x04\x22\x4D\x18"), "compressed with LZ4"},
        {BOW_STRING("\xFD\x37zXZ"), "compressed with xz"},
    };
    for (size_t i = 0; i < BOW_COUNT_OF(formats); i++) {
        if (start.size >= formats[i].magic.size && begins_like(start, formats[i].magic)) {
            return formats[i].name;
        }
    }
    return NULL;
}

static bool looks_like_text(bow_string start) {
    for (size_t i = 0; i < start.size; i++) {
        uint8_t byte = (uint8_t)start.data[i];
        if ((byte < ' ' && byte != '\t' && byte != '\n' && byte != '\r') || byte > 0xF4) {
            return false;
        }
    }
    return true;
}

/* The old framing has no marker, only a size and then the offset of a table within that size. */
static bool looks_like_legacy_stream(bow_string start) {
    if (start.size < 8) {
        return true;
    }
    uint32_t size = bow_load_le32(start.data);
    uint32_t root = bow_load_le32(start.data + 4);
    return size <= INT32_MAX && root >= 4 && root < size;
}

bow_status bow_ipc_recognize(bow_ipc_format *out, bow_string start, bow_error *error) {
    static const bow_string file_magic = BOW_STRING(BOW_IPC_MAGIC);
    static const bow_string continuation = BOW_STRING("\xFF\xFF\xFF\xFF");
    *out = BOW_IPC_STREAM;
    start.size = start.size < 8 ? start.size : 8;
    if (start.size == 0) {
        return BOW_FAIL(error, BOW_INVALID, "the input is not Arrow: it is empty");
    }
    if (begins_like(start, file_magic)) {
        *out = BOW_IPC_FILE;
        return BOW_OK;
    }
    if (begins_like(start, continuation)) {
        return BOW_OK;
    }
    const char *name = name_foreign_format(start);
    if (name) {
        return BOW_FAIL(error, BOW_INVALID, "the input is not Arrow: it is %s", name);
    }
    if (looks_like_text(start)) {
        return BOW_FAIL(error, BOW_INVALID, "the input is not Arrow: it looks like text");
    }
    if (!looks_like_legacy_stream(start)) {
        return BOW_FAIL(error, BOW_INVALID,
                        "the input is not Arrow: it starts like neither a stream nor a file");
    }
    return BOW_OK;
}
