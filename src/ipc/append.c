/* Adding batches to an existing stream or file. The new messages take the place of the end marker
 * and footer, so no old message is touched, and a killed writer leaves what repair can read. */
#include "io/sink_file.h"
#include "ipc/writer.h"

#include <bowstring/ipc_inspect.h>

static bow_status read_locked_file(bow_source **out, const bow_locked_file *file,
                                   const bow_options *options, bow_error *error) {
    int code = bow_os_seek(file->descriptor, 0);
    return code == 0 ? bow_source_from_descriptor(out, file->descriptor, options, error)
                     : BOW_FAIL_IO(error, code, "cannot seek");
}

/* Some old writers put a file's schema in its footer alone, which a killed append would lose. */
static bow_status check_schema_outlives_footer(const bow_locked_file *file,
                                               const bow_ipc_survey *survey,
                                               const bow_options *options, bow_error *error) {
    const void *data = NULL;
    int code = bow_os_map(&data, file->descriptor, file->size);
    if (code != 0) {
        return BOW_FAIL_IO(error, code, "cannot read");
    }
    bow_source *source = NULL;
    bow_reader *reader = NULL;
    bow_status status =
        bow_source_share_memory(&source, data, (size_t)survey->end, (bow_loan){0}, options, error);
    if (status == BOW_OK) {
        status = bow_ipc_salvage(&reader, source, NULL, NULL, options, error);
    }
    bow_reader_release(reader);
    bow_os_unmap(data, file->size);
    if (status == BOW_INVALID || status == BOW_TRUNCATED) {
        return BOW_FAIL(error, BOW_UNSUPPORTED,
                        "only its footer has the schema; convert it before appending");
    }
    return status;
}

static bow_status check_appendable(const bow_locked_file *file, const bow_ipc_survey *survey,
                                   const bow_schema *schema, const bow_options *options,
                                   bow_error *error) {
    bow_status status = bow_field_match(survey->schema, schema, BOW_MATCH_TYPE, error);
    if (status != BOW_OK) {
        bow_error_prefix(error, "the schema does not match");
        return status;
    }
    bool is_file = survey->info.format == BOW_IPC_FILE;
    if (survey->info.big_endian != BOW_HOST_IS_BIG_ENDIAN) {
        return BOW_FAIL(error, BOW_UNSUPPORTED,
                        "it has the other byte order; convert it before appending");
    }
    if (survey->legacy_framing || survey->info.version < 5 ||
        (is_file && survey->end % BOW_IPC_ALIGNMENT != 0)) {
        return BOW_FAIL(error, BOW_UNSUPPORTED,
                        "it has the format from before Arrow 1.0; convert it before appending");
    }
    return is_file ? check_schema_outlives_footer(file, survey, options, error) : BOW_OK;
}

/* Sets `file->sink` to NULL once the writer has taken it. */
static bow_status resume_locked_file(bow_ipc_writer **out, bow_locked_file *file,
                                     const bow_schema *schema, const bow_ipc_write_options *options,
                                     bow_error *error) {
    const bow_options *common = options ? &options->common : NULL;
    bow_source *source = NULL;
    bow_ipc_survey survey;
    BOW_TRY(read_locked_file(&source, file, common, error));
    BOW_TRY(bow_ipc_survey_input(&survey, source, common, error));
    bow_status status = check_appendable(file, &survey, schema, common, error);
    if (status == BOW_OK) {
        status = bow_sink_resume_at(file, survey.end, error);
    }
    if (status == BOW_OK) {
        status = bow_ipc_writer_start(out, file->sink, survey.schema, &survey, options, error);
        file->sink = NULL;
    }
    bow_reader_release(survey.reader);
    return status;
}

bow_status bow_ipc_writer_append(bow_ipc_writer **out, const char *path, const bow_schema *schema,
                                 const bow_ipc_write_options *options, bow_error *error) {
    *out = NULL;
    bow_locked_file file;
    BOW_TRY(bow_sink_open_in_place(&file, path, options ? &options->common : NULL, error));
    if (file.size == 0) {
        return bow_ipc_writer_open(out, file.sink, schema, options, error);
    }
    bow_status status = resume_locked_file(out, &file, schema, options, error);
    if (status != BOW_OK) {
        bow_error_prefix(error, "cannot append to '%s'", path);
    }
    bow_sink_release(file.sink);
    return status;
}
