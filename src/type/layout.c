/* The layout table. */
#include "type/layout.h"

// clang-format off
const bow_layout_info bow_layouts[BOW_LAYOUT_RUN_END + 1] = {
    [BOW_LAYOUT_NULL]         = {false, 0, {BOW_BUFFER_NONE,     BOW_BUFFER_NONE},          BOW_CHILDREN_NONE},
    [BOW_LAYOUT_BITS]         = {true,  2, {BOW_BUFFER_BITS,     BOW_BUFFER_NONE},          BOW_CHILDREN_NONE},
    [BOW_LAYOUT_FIXED]        = {true,  2, {BOW_BUFFER_SLOTS,    BOW_BUFFER_NONE},          BOW_CHILDREN_NONE},
    [BOW_LAYOUT_DICTIONARY]   = {true,  2, {BOW_BUFFER_SLOTS,    BOW_BUFFER_NONE},          BOW_CHILDREN_NONE},
    [BOW_LAYOUT_BINARY]       = {true,  3, {BOW_BUFFER_OFFSETS,  BOW_BUFFER_DATA},          BOW_CHILDREN_NONE},
    [BOW_LAYOUT_VIEW]         = {true,  2, {BOW_BUFFER_SLOTS,    BOW_BUFFER_VARIADIC_DATA}, BOW_CHILDREN_NONE},
    [BOW_LAYOUT_LIST]         = {true,  2, {BOW_BUFFER_OFFSETS,  BOW_BUFFER_NONE},          BOW_CHILDREN_OFFSETS},
    [BOW_LAYOUT_LIST_VIEW]    = {true,  3, {BOW_BUFFER_SLOTS,    BOW_BUFFER_SLOTS},         BOW_CHILDREN_SCATTERED},
    [BOW_LAYOUT_FIXED_LIST]   = {true,  1, {BOW_BUFFER_NONE,     BOW_BUFFER_NONE},          BOW_CHILDREN_SCALED},
    [BOW_LAYOUT_STRUCT]       = {true,  1, {BOW_BUFFER_NONE,     BOW_BUFFER_NONE},          BOW_CHILDREN_PARALLEL},
    [BOW_LAYOUT_SPARSE_UNION] = {false, 1, {BOW_BUFFER_TYPE_IDS, BOW_BUFFER_NONE},          BOW_CHILDREN_PARALLEL},
    [BOW_LAYOUT_DENSE_UNION]  = {false, 2, {BOW_BUFFER_TYPE_IDS, BOW_BUFFER_SLOTS},         BOW_CHILDREN_SCATTERED},
    [BOW_LAYOUT_RUN_END]      = {false, 0, {BOW_BUFFER_NONE,     BOW_BUFFER_NONE},          BOW_CHILDREN_RUNS},
};
// clang-format on
