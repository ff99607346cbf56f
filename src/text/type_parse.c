/* Reading types, fields and schemas from text. */
#include "text/type_print.h"
#include "type/field.h"
#include "type/type.h"

#include <bowstring/text.h>

#include <stdio.h>
#include <stdlib.h>

typedef struct type_parser {
    const char *text;
    const char *next;
    bow_field_draft draft;
    bow_buffer members; /* a stack of fields whose parents are still open */
    bow_error *error;
} type_parser;

static bow_status parse_type(type_parser *parser, bow_field *field, int64_t depth);

/* ---- Tokens ---- */

#define TYPE_SPACES " \t\r\n"

static void skip_spaces(type_parser *parser) { parser->next += strspn(parser->next, TYPE_SPACES); }

static bow_status fail_expecting(type_parser *parser, const char *what) {
    skip_spaces(parser);
    bow_string text = bow_string_from(parser->text);
    if (!*parser->next) {
        return BOW_FAIL(parser->error, BOW_INVALID, "expected %s at the end of the type '%.*s'",
                        what, BOW_STRING_ARGS(text));
    }
    return BOW_FAIL(parser->error, BOW_INVALID, "expected %s at '%.24s' in the type '%.*s'", what,
                    parser->next, BOW_STRING_ARGS(text));
}

static bool is_word_byte(char byte) {
    return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') ||
           (byte >= '0' && byte <= '9') || byte == '_';
}

/* Takes punctuation or a whole word, if it comes next. */
static bool accept_token(type_parser *parser, const char *token) {
    skip_spaces(parser);
    size_t size = strlen(token);
    if (strncmp(parser->next, token, size) != 0 ||
        (is_word_byte(token[size - 1]) && is_word_byte(parser->next[size]))) {
        return false;
    }
    parser->next += size;
    return true;
}

static bow_status expect_token(type_parser *parser, const char *token) {
    if (accept_token(parser, token)) {
        return BOW_OK;
    }
    char quoted[32];
    (void)snprintf(quoted, sizeof quoted, "'%s'", token);
    return fail_expecting(parser, quoted);
}

static bow_status expect_key(type_parser *parser, const char *key) {
    BOW_TRY(expect_token(parser, key));
    return expect_token(parser, "=");
}

/* Reads a number, and the token after it unless that is NULL. */
static bow_status parse_int32(int32_t *out, type_parser *parser, const char *closer) {
    char *end = NULL;
    long long value = strtoll(parser->next, &end, 10);
    if (end == parser->next || value < INT32_MIN || value > INT32_MAX) {
        return fail_expecting(parser, "a 32-bit number");
    }
    parser->next = end;
    *out = (int32_t)value;
    return closer ? expect_token(parser, closer) : BOW_OK;
}

/* ---- Names ---- */

static bool read_hex_digits(uint32_t *value, const char *text, size_t count) {
    char digits[5] = "";
    for (size_t i = 0; i < count && text[i]; i++) {
        digits[i] = text[i];
    }
    *value = (uint32_t)strtoul(digits, NULL, 16);
    return strspn(digits, "0123456789abcdefABCDEF") == count;
}

/* Decodes what follows a backslash to `*to`. Returns its length, or 0 if it is no escape. */
static size_t decode_escape(char **to, const char *escape) {
    static const char letters[] = "nrt\"\\";
    const char *letter = strchr(letters, escape[0]);
    uint32_t code = 0;
    if (letter) {
        *(*to)++ = "\n\r\t\"\\"[letter - letters];
        return 1;
    }
    size_t digits = escape[0] == 'x' ? 2 : 4;
    if (!strchr("xu", escape[0]) || !read_hex_digits(&code, escape + 1, digits)) {
        return 0;
    }
    if (escape[0] == 'u' && code >= 0x80) {
        if (code >= 0x800) {
            *(*to)++ = (char)(0xE0 | code >> 12);
        }
        *(*to)++ = (char)((code >= 0x800 ? 0x80 : 0xC0) | (code >> 6 & 0x3F));
        code = 0x80 | (code & 0x3F);
    }
    *(*to)++ = (char)code;
    return 1 + digits;
}

static bow_status parse_quoted(bow_string *out, type_parser *parser) {
    const char *end = parser->next;
    while (*end && *end != '"') {
        end += end[0] == '\\' && end[1] ? 2 : 1;
    }
    if (!*end) {
        parser->next = end;
        return fail_expecting(parser, "a closing quote");
    }
    /* No escape is shorter than what it stands for, so the text is decoded over its own copy. */
    *out = (bow_string){parser->next, (size_t)(end - parser->next)};
    BOW_TRY(bow_draft_string(&parser->draft, out, parser->error));
    char *to = (char *)out->data;
    while (parser->next < end) {
        if (*parser->next != '\\') {
            *to++ = *parser->next++;
            continue;
        }
        size_t length = decode_escape(&to, parser->next + 1);
        if (length == 0) {
            return fail_expecting(parser, "a known escape");
        }
        parser->next += 1 + length;
    }
    if (out->size > 0) {
        *to = '\0';
        out->size = (size_t)(to - out->data);
    }
    parser->next++;
    return BOW_OK;
}

/* Text in quotes, or else all up to one of `stops`. */
static bow_status parse_label(bow_string *out, type_parser *parser, const char *stops) {
    if (accept_token(parser, "\"")) {
        return parse_quoted(out, parser);
    }
    *out = (bow_string){parser->next, strcspn(parser->next, stops)};
    parser->next += out->size;
    while (out->size > 0 && strchr(TYPE_SPACES, out->data[out->size - 1])) {
        out->size--;
    }
    return bow_draft_string(&parser->draft, out, parser->error);
}

static bool name_comes_next(type_parser *parser) {
    skip_spaces(parser);
    return *parser->next == '"' || parser->next[strcspn(parser->next, ":,<>[(")] == ':';
}

/* ---- Fields ---- */

/* [name ':'] type ['not null']. Without a `default_name` the name is needed. */
static bow_status parse_field(type_parser *parser, bow_field *field, const char *default_name,
                              int64_t depth) {
    if (name_comes_next(parser)) {
        BOW_TRY(parse_label(&field->name, parser, ":"));
        BOW_TRY(expect_token(parser, ":"));
    } else if (default_name) {
        field->name = bow_string_from(default_name);
    } else {
        return fail_expecting(parser, "a name and ':'");
    }
    BOW_TRY(parse_type(parser, field, depth));
    /* pyarrow puts an unusual name of a map's key or value after its type. */
    if (default_name && accept_token(parser, "('")) {
        BOW_TRY(parse_label(&field->name, parser, "'"));
        BOW_TRY(expect_token(parser, "')"));
    }
    if (accept_token(parser, "not")) {
        return expect_token(parser, "null");
    }
    field->flags |= ARROW_FLAG_NULLABLE;
    return BOW_OK;
}

static bow_status add_children(bow_field **out, type_parser *parser, bow_field *parent,
                               int64_t count, int64_t depth) {
    BOW_TRY(bow_draft_fields(out, &parser->draft, count, depth + 1, parser->error));
    parent->children = *out;
    parent->n_children = count;
    return BOW_OK;
}

static bow_status parse_union_id(type_parser *parser, int8_t *type_ids, int64_t position) {
    int32_t id = (int32_t)position;
    if (accept_token(parser, "=")) {
        BOW_TRY(parse_int32(&id, parser, NULL));
    }
    if (position >= BOW_TYPE_ID_COUNT || id < 0 || id >= BOW_TYPE_ID_COUNT) {
        return BOW_FAIL(parser->error, BOW_INVALID,
                        "a union has at most 128 members, with type ids from 0 to 127");
    }
    type_ids[position] = (int8_t)id;
    return BOW_OK;
}

/* The members of a struct or union, as far as `closer`, which is left unread. */
static bow_status parse_members(type_parser *parser, bow_field *parent, char closer,
                                int64_t depth) {
    bool is_union = bow_type_is_union(parent->type.id);
    int8_t type_ids[BOW_TYPE_ID_COUNT];
    size_t base = parser->members.size;
    int64_t count = 0;
    skip_spaces(parser);
    for (; count == 0 ? *parser->next != closer : accept_token(parser, ","); count++) {
        bow_field member = {0};
        BOW_TRY(parse_field(parser, &member, NULL, depth + 1));
        BOW_TRY(is_union ? parse_union_id(parser, type_ids, count) : BOW_OK);
        BOW_TRY(bow_buffer_append(&parser->members, &member, sizeof member, parser->error));
    }
    bow_field *children = NULL;
    BOW_TRY(add_children(&children, parser, parent, count, depth));
    if (count > 0) {
        memcpy(children, parser->members.data + base, parser->members.size - base);
    }
    parser->members.size = base;
    if (is_union) {
        parent->type.size = (int32_t)count;
        parent->type.type_ids = bow_arena_copy(parser->draft.arena, type_ids, count);
        return parent->type.type_ids ? BOW_OK : BOW_FAIL_NO_MEMORY(parser->error);
    }
    return BOW_OK;
}

/* Two children with a comma between them. */
static bow_status parse_pair(type_parser *parser, bow_field *parent, const char *first,
                             const char *second, int64_t depth) {
    bow_field *children = NULL;
    BOW_TRY(add_children(&children, parser, parent, 2, depth));
    BOW_TRY(parse_field(parser, &children[0], first, depth + 1));
    BOW_TRY(expect_token(parser, ","));
    return parse_field(parser, &children[1], second, depth + 1);
}

/* ---- Types ---- */

static bow_status parse_type_id(bow_type_id *out, type_parser *parser) {
    static const struct {
        const char *name;
        bow_type_id id;
    } aliases[] = {
        {"boolean", BOW_TYPE_BOOL},       {"halffloat", BOW_TYPE_FLOAT16},
        {"float", BOW_TYPE_FLOAT32},      {"double", BOW_TYPE_FLOAT64},
        {"decimal", BOW_TYPE_DECIMAL128}, {"utf8", BOW_TYPE_STRING},
        {"str", BOW_TYPE_STRING},         {"large_utf8", BOW_TYPE_LARGE_STRING},
    };
    for (int id = 0; id < BOW_TYPE_COUNT; id++) {
        if (accept_token(parser, bow_types[id].name)) {
            *out = (bow_type_id)id;
            return BOW_OK;
        }
    }
    for (size_t i = 0; i < BOW_COUNT_OF(aliases); i++) {
        if (accept_token(parser, aliases[i].name)) {
            *out = aliases[i].id;
            return BOW_OK;
        }
    }
    return fail_expecting(parser, "the name of a type");
}

static bow_status parse_time_parameters(type_parser *parser, bow_type *type) {
    BOW_TRY(expect_token(parser, "["));
    while (!accept_token(parser, bow_time_unit_name(type->unit))) {
        if (type->unit++ == BOW_NANOSECOND) {
            return fail_expecting(parser, "s, ms, us or ns");
        }
    }
    if (type->id == BOW_TYPE_TIMESTAMP && accept_token(parser, ",")) {
        bow_string zone;
        BOW_TRY(expect_key(parser, "tz"));
        BOW_TRY(parse_label(&zone, parser, "]"));
        if (strlen(zone.data) != zone.size) {
            return BOW_FAIL(parser->error, BOW_INVALID, "a time zone cannot contain NUL");
        }
        type->timezone = zone.data;
    }
    return expect_token(parser, "]");
}

static bow_status parse_dictionary(type_parser *parser, bow_field *field, int64_t depth) {
    bow_field *values = NULL;
    BOW_TRY(bow_draft_fields(&values, &parser->draft, 1, depth + 1, parser->error));
    field->dictionary = values;
    BOW_TRY(expect_key(parser, "values"));
    BOW_TRY(parse_type(parser, values, depth + 1));
    BOW_TRY(expect_token(parser, ","));
    BOW_TRY(expect_key(parser, "indices"));
    BOW_TRY(parse_type_id(&field->type.index, parser));
    if (accept_token(parser, ",")) {
        int32_t ordered = 1;
        BOW_TRY(expect_token(parser, "ordered"));
        BOW_TRY(accept_token(parser, "=") ? parse_int32(&ordered, parser, NULL) : BOW_OK);
        field->flags |= ordered ? ARROW_FLAG_DICTIONARY_ORDERED : 0;
    }
    return BOW_OK;
}

static bow_status parse_map(type_parser *parser, bow_field *field, int64_t depth) {
    bow_field *entries = NULL;
    BOW_TRY(add_children(&entries, parser, field, 1, depth));
    entries->name = bow_string_from("entries");
    entries->type.id = BOW_TYPE_STRUCT;
    BOW_TRY(parse_pair(parser, entries, "key", "value", depth + 1));
    if (accept_token(parser, ",")) {
        field->flags |= ARROW_FLAG_MAP_KEYS_SORTED;
        return expect_token(parser, "keys_sorted");
    }
    return BOW_OK;
}

/* What stands between the angle brackets of a nested type. */
static bow_status parse_child_types(type_parser *parser, bow_field *field, int64_t depth) {
    bow_field *item = NULL;
    switch (field->type.id) {
    case BOW_TYPE_STRUCT:
    case BOW_TYPE_SPARSE_UNION:
    case BOW_TYPE_DENSE_UNION: return parse_members(parser, field, '>', depth);
    case BOW_TYPE_MAP: return parse_map(parser, field, depth);
    case BOW_TYPE_RUN_END: return parse_pair(parser, field, "run_ends", "values", depth);
    case BOW_TYPE_DICTIONARY: return parse_dictionary(parser, field, depth);
    default:
        BOW_TRY(add_children(&item, parser, field, 1, depth));
        return parse_field(parser, item, "item", depth + 1);
    }
}

static bow_status parse_type_parameters(type_parser *parser, bow_type *type) {
    if (bow_type_is_decimal(type->id)) {
        BOW_TRY(expect_token(parser, "("));
        BOW_TRY(parse_int32(&type->precision, parser, ","));
        return parse_int32(&type->scale, parser, ")");
    }
    if (type->id >= BOW_TYPE_TIME32 && type->id <= BOW_TYPE_DURATION) {
        return parse_time_parameters(parser, type);
    }
    if (type->id == BOW_TYPE_FIXED_BINARY || type->id == BOW_TYPE_FIXED_LIST) {
        BOW_TRY(expect_token(parser, "["));
        return parse_int32(&type->size, parser, "]");
    }
    if (type->id == BOW_TYPE_DATE32 || type->id == BOW_TYPE_DATE64) {
        (void)accept_token(parser, type->id == BOW_TYPE_DATE32 ? "[day]" : "[ms]");
    }
    return BOW_OK;
}

static bow_status parse_storage_type(type_parser *parser, bow_field *field, int64_t depth) {
    BOW_TRY(parse_type_id(&field->type.id, parser));
    if (field->type.id >= BOW_TYPE_LIST) {
        BOW_TRY(expect_token(parser, "<"));
        BOW_TRY(parse_child_types(parser, field, depth));
        BOW_TRY(expect_token(parser, ">"));
    }
    return parse_type_parameters(parser, &field->type);
}

/* pyarrow prints an extension without its storage type, which only some names settle. */
static bool imply_storage_type(bow_type *type, bow_string extension) {
    if (strcmp(extension.data, "arrow.uuid") == 0) {
        *type = (bow_type){.id = BOW_TYPE_FIXED_BINARY, .size = 16};
    } else if (strcmp(extension.data, "arrow.bool8") == 0) {
        type->id = BOW_TYPE_INT8;
    } else if (strcmp(extension.data, "arrow.json") == 0) {
        type->id = BOW_TYPE_STRING;
    }
    return type->id != BOW_TYPE_NULL;
}

static bow_status parse_extension(type_parser *parser, bow_field *field, int64_t depth) {
    bow_key_value *entries = NULL;
    BOW_TRY(bow_draft_entries(&entries, &parser->draft, 2, parser->error));
    entries[0] = (bow_key_value){BOW_STRING(BOW_EXTENSION_NAME_KEY), BOW_STRING("")};
    entries[1] = (bow_key_value){BOW_STRING(BOW_EXTENSION_METADATA_KEY), BOW_STRING("")};
    field->metadata = (bow_metadata){entries, 2};
    BOW_TRY(expect_token(parser, "<"));
    BOW_TRY(parse_label(&entries[0].value, parser, ",>"));
    if (accept_token(parser, ",")) {
        BOW_TRY(parse_storage_type(parser, field, depth));
    } else if (!imply_storage_type(&field->type, entries[0].value)) {
        return fail_expecting(parser, "',' and a storage type");
    }
    if (accept_token(parser, ",")) {
        BOW_TRY(expect_key(parser, "metadata"));
        BOW_TRY(parse_label(&entries[1].value, parser, ">"));
    }
    return expect_token(parser, ">");
}

static bow_status parse_type(type_parser *parser, bow_field *field, int64_t depth) {
    /* The draft sees a struct's members only once they are all read: too late to save the stack. */
    BOW_TRY(bow_draft_check_depth(&parser->draft, depth, parser->error));
    return accept_token(parser, "extension") ? parse_extension(parser, field, depth)
                                             : parse_storage_type(parser, field, depth);
}

static bow_status parse_root(const bow_field **out, type_parser *parser, bool as_columns) {
    bow_field *root = parser->draft.root;
    if (as_columns) {
        root->type.id = BOW_TYPE_STRUCT;
        BOW_TRY(parse_members(parser, root, '\0', 0));
    } else {
        BOW_TRY(parse_field(parser, root, "", 0));
    }
    skip_spaces(parser);
    if (*parser->next) {
        return fail_expecting(parser, as_columns ? "',' or the end" : "the end");
    }
    return bow_draft_seal(out, &parser->draft, false, parser->error);
}

static bow_status parse_type_text(const bow_field **out, const char *text, bool as_columns,
                                  const bow_options *options, bow_error *error) {
    *out = NULL;
    type_parser parser = {.text = text, .next = text, .error = error};
    bow_status status = bow_draft_start(&parser.draft, options, 4, error);
    if (status == BOW_OK) {
        parser.members.allocator = parser.draft.arena->allocator;
        status = parse_root(out, &parser, as_columns);
    }
    bow_buffer_release(&parser.members);
    if (status != BOW_OK) {
        bow_arena_release(parser.draft.arena);
    }
    return status;
}

bow_status bow_field_parse(const bow_field **out, const char *text, const bow_options *options,
                           bow_error *error) {
    return parse_type_text(out, text, false, options, error);
}

bow_status bow_schema_parse(const bow_schema **out, const char *text, const bow_options *options,
                            bow_error *error) {
    return parse_type_text(out, text, true, options, error);
}
