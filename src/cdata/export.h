/* What the exports of schemas and arrays share.
 *
 * All the structs of one export lie in one arena, which is the `private_data` of each and has a
 * reference for each. So a child that is moved out keeps everything that it points to. */
#ifndef BOW_CDATA_EXPORT_H
#define BOW_CDATA_EXPORT_H

#include "base/arena.h"

#include <bowstring/cdata.h>

typedef struct bow_export {
    bow_arena *arena;
    size_t n_structs;
} bow_export;

/* Starts an export that keeps `source` alive. */
static inline bow_status bow_export_start(bow_export *export, bow_arena *source, int64_t capacity,
                                          bow_error *error) {
    export->n_structs = 0;
    export->arena =
        bow_arena_create(&source->allocator, sizeof(bow_arena), capacity + BOW_ARENA_HOLD_SIZE);
    return export->arena ? bow_arena_hold(export->arena, &source->owner, error)
                         : BOW_FAIL_NO_MEMORY(error);
}

/* Hands the arena to the structs if `status` is BOW_OK, and frees it otherwise. */
static inline bow_status bow_export_finish(const bow_export *export, bow_status status) {
    if (status == BOW_OK) {
        atomic_store_explicit(&export->arena->owner.references, export->n_structs,
                              memory_order_relaxed);
    } else {
        bow_arena_release(export->arena);
    }
    return status;
}

/* Defines the release callback of one kind of struct. It counts the structs that go together, to
 * drop their references in one atomic step. A consumer may have put a foreign child in our place.
 */
#define BOW_DEFINE_EXPORT_RELEASE(name, Struct, release_foreign)                                   \
    static void name(struct Struct *root);                                                         \
    static size_t name##_tree(struct Struct *node, const void *arena) {                            \
        if (!node || node->release != (name) || node->private_data != arena) {                     \
            release_foreign(node);                                                                 \
            return 0;                                                                              \
        }                                                                                          \
        size_t count = 1 + (node->dictionary ? name##_tree(node->dictionary, arena) : 0);          \
        for (int64_t i = 0; i < node->n_children; i++) {                                           \
            count += name##_tree(node->children[i], arena);                                        \
        }                                                                                          \
        node->release = NULL;                                                                      \
        return count;                                                                              \
    }                                                                                              \
    static void name(struct Struct *root) {                                                        \
        bow_owner *owner = root->private_data;                                                     \
        root->release = name; /* a consumer that wraps the callback may have left its own */       \
        bow_owner_release_many(owner, name##_tree(root, owner));                                   \
    }

#endif
