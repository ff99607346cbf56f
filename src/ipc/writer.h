/* Starting a writer, for the library's own ways of doing so. */
#ifndef BOW_IPC_WRITER_H
#define BOW_IPC_WRITER_H

#include "ipc/survey.h"

/* Takes `sink`, even on failure; with none, the writer only counts. Unless `survey` is NULL, the
 * writer goes on from the end of what that describes, in its format, and writes no schema. */
bow_status bow_ipc_writer_start(bow_ipc_writer **out, bow_sink *sink, const bow_schema *schema,
                                const bow_ipc_survey *survey, const bow_ipc_write_options *options,
                                bow_error *error);

#endif
