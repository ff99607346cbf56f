/* bowstring: Apache Arrow interchange in C11. This header includes all the others.
 *
 * Conventions:
 * - A call is bow_noun_verb(output, object, ..., error) and returns BOW_OK or the kind of failure.
 *   `error` and any options may be NULL. After a failure an output pointer is NULL.
 * - A pointer that comes back through an output is yours to release. One that a getter returns, or
 *   that you read from a struct, is borrowed from its parent. Releasing NULL does nothing.
 * - Fields, arrays and tables are immutable and reference-counted: share them between threads
 *   freely. Every other object is for one thread at a time. */
#ifndef BOWSTRING_BOWSTRING_H
#define BOWSTRING_BOWSTRING_H

#include <bowstring/abi.h>
#include <bowstring/array.h>
#include <bowstring/base.h>
#include <bowstring/builder.h>
#include <bowstring/cdata.h>
#include <bowstring/io.h>
#include <bowstring/ipc.h>
#include <bowstring/ipc_inspect.h>
#include <bowstring/reader.h>
#include <bowstring/table.h>
#include <bowstring/text.h>
#include <bowstring/type.h>
#include <bowstring/value.h>

#endif
