//! Reads IPC with arrow-rs and writes it again.
//!
//!     relay stream|file INPUT OUTPUT none|lz4|zstd

use std::error::Error;
use std::fs::File;

use arrow_array::{RecordBatchReader, RecordBatchWriter};
use arrow_ipc::CompressionType;
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_ipc::writer::{FileWriter, IpcWriteOptions, StreamWriter};

type Outcome = Result<(), Box<dyn Error>>;

fn copy(reader: impl RecordBatchReader, mut writer: impl RecordBatchWriter) -> Outcome {
    for batch in reader {
        writer.write(&batch?)?;
    }
    Ok(writer.close()?)
}

fn main() -> Outcome {
    let arguments: Vec<String> = std::env::args().collect();
    let [_, format, input, output, codec] = arguments.as_slice() else {
        return Err("usage: relay stream|file INPUT OUTPUT none|lz4|zstd".into());
    };
    let options = IpcWriteOptions::default().try_with_compression(match codec.as_str() {
        "lz4" => Some(CompressionType::LZ4_FRAME),
        "zstd" => Some(CompressionType::ZSTD),
        _ => None,
    })?;
    let (input, output) = (File::open(input)?, File::create(output)?);
    if format == "file" {
        let reader = FileReader::try_new(input, None)?;
        let writer = FileWriter::try_new_with_options(output, &reader.schema(), options)?;
        copy(reader, writer)
    } else {
        let reader = StreamReader::try_new(input, None)?;
        let writer = StreamWriter::try_new_with_options(output, &reader.schema(), options)?;
        copy(reader, writer)
    }
}
