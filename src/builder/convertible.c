/* Which types convert to which. */
#include "builder/decode.h"
#include "type/type.h"

static bool integer_widens(bow_type_id from, bow_type_id to) {
    if (bow_type_is_unsigned(from) == bow_type_is_unsigned(to)) {
        return bow_types[to].width >= bow_types[from].width;
    }
    return bow_type_is_unsigned(from) && bow_types[to].width > bow_types[from].width;
}

static bool is_variable_binary(bow_type_id id) {
    return id >= BOW_TYPE_BINARY && id <= BOW_TYPE_BINARY_VIEW;
}

static bool is_variable_list(bow_type_id id) {
    return id >= BOW_TYPE_LIST && id <= BOW_TYPE_LARGE_LIST_VIEW;
}

/* One level, without what lies below it. */
static bool level_converts(const bow_field *from, const bow_field *to) {
    bow_type_id a = from->type.id;
    bow_type_id b = to->type.id;
    if (bow_type_is_integer(a)) {
        return bow_type_is_integer(b) && integer_widens(a, b);
    }
    if (bow_type_is_float(a)) {
        return bow_type_is_float(b) && to->width >= from->width;
    }
    if (bow_type_is_decimal(a)) {
        return bow_type_is_decimal(b) && to->width >= from->width &&
               to->type.precision >= from->type.precision && to->type.scale == from->type.scale;
    }
    if (a == BOW_TYPE_DICTIONARY) {
        bool gains_order = (to->flags & ~from->flags & ARROW_FLAG_DICTIONARY_ORDERED) != 0;
        return b == a && integer_widens(from->type.index, to->type.index) && !gains_order;
    }
    if (a == BOW_TYPE_MAP && (to->flags & ~from->flags & ARROW_FLAG_MAP_KEYS_SORTED) != 0) {
        return false;
    }
    return (bow_type_is_text(a) && bow_type_is_text(b)) ||
           ((is_variable_binary(a) || a == BOW_TYPE_FIXED_BINARY) && is_variable_binary(b)) ||
           ((is_variable_list(a) || a == BOW_TYPE_FIXED_LIST) && is_variable_list(b)) ||
           bow_type_equals(&from->type, &to->type);
}

static bool tree_converts(const bow_field *from, const bow_field *to, bool is_map_entry) {
    bool is_decoded = bow_field_is_encoded(from) && from->layout != to->layout;
    /* An extension type is never gained or lost, and decoding would lose one on the encoding. */
    if (is_decoded) {
        return !bow_field_extension_name(from).data &&
               tree_converts(bow_encoded_field(from), to, false);
    }
    if (bow_extension_match(to, from, NULL) != BOW_OK || !level_converts(from, to) ||
        from->n_children != to->n_children) {
        return false;
    }
    bow_type_id id = from->type.id;
    bool has_named_members = (id == BOW_TYPE_STRUCT && !is_map_entry) || bow_type_is_union(id);
    for (int64_t i = 0; i < from->n_children; i++) {
        if ((has_named_members &&
             !bow_string_equals(from->children[i].name, to->children[i].name)) ||
            !tree_converts(&from->children[i], &to->children[i], id == BOW_TYPE_MAP)) {
            return false;
        }
    }
    return !from->dictionary || tree_converts(from->dictionary, to->dictionary, false);
}

bool bow_field_converts(const bow_field *from, const bow_field *to) {
    return tree_converts(from, to, false);
}
