//! arrow-rs behind a C interface. A call that fails prints why and returns NULL.
//!
//! # Safety
//!
//! Every pointer must be valid for what its name says, and each result is freed once.
#![allow(clippy::missing_safety_doc)]

use std::error::Error;
use std::ffi::{CStr, c_char};
use std::fs::File;
use std::ptr::{NonNull, null_mut};
use std::sync::Arc;

use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow_array::{RecordBatch, RecordBatchIterator, RecordBatchReader};
use arrow_buffer::Buffer;
use arrow_ipc::CompressionType;
use arrow_ipc::reader::{FileReader, StreamDecoder};
use arrow_ipc::writer::{IpcWriteOptions, StreamWriter};
use arrow_schema::SchemaRef;

type Outcome<T> = Result<T, Box<dyn Error>>;

pub struct Table {
    schema: SchemaRef,
    batches: Vec<RecordBatch>,
}

fn hand_over<T>(work: impl FnOnce() -> Outcome<T>) -> *mut T {
    match work() {
        Ok(value) => Box::into_raw(Box::new(value)),
        Err(error) => {
            eprintln!("arrow-rs: {error}");
            null_mut()
        }
    }
}

fn collect(reader: impl RecordBatchReader) -> Outcome<Table> {
    Ok(Table {
        schema: reader.schema(),
        batches: reader.collect::<Result<_, _>>()?,
    })
}

/// Reads and validates a stream. The table shares `data`, which must outlive it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn table_decode(data: NonNull<u8>, size: usize) -> *mut Table {
    let mut input = unsafe { Buffer::from_custom_allocation(data, size, Arc::new(())) };
    hand_over(|| {
        let mut decoder = StreamDecoder::new();
        let mut batches = Vec::new();
        while let Some(batch) = decoder.decode(&mut input)? {
            batches.push(batch);
        }
        decoder.finish()?;
        let schema = decoder.schema().ok_or("the stream has no schema")?;
        Ok(Table { schema, batches })
    })
}

/// Reads and validates a file: the `count` columns at `columns`, or all of them when it is 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn table_read_file(
    path: *const c_char,
    columns: *const usize,
    count: usize,
) -> *mut Table {
    let path = unsafe { CStr::from_ptr(path) };
    let columns =
        (count > 0).then(|| unsafe { std::slice::from_raw_parts(columns, count) }.to_vec());
    hand_over(|| collect(FileReader::try_new(File::open(path.to_str()?)?, columns)?))
}

/// Takes a C stream, sharing its buffers. arrow-rs trusts it, so the checks are asked for here.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn table_import(stream: *mut FFI_ArrowArrayStream) -> *mut Table {
    let stream = unsafe { FFI_ArrowArrayStream::from_raw(stream) };
    hand_over(|| {
        let table = collect(RecordBatchStreamReader::try_new(stream)?)?;
        for column in table.batches.iter().flat_map(RecordBatch::columns) {
            column.to_data().validate_full()?;
        }
        Ok(table)
    })
}

/// Fills `out` with a C stream of the table's batches.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn table_export(table: &Table, out: *mut FFI_ArrowArrayStream) {
    let batches = table.batches.clone().into_iter().map(Ok);
    let reader = RecordBatchIterator::new(batches, table.schema.clone());
    unsafe { out.write(FFI_ArrowArrayStream::new(Box::new(reader))) };
}

/// Writes a stream to memory. `codec` is 0 for none, 1 for LZ4 and 2 for zstd.
#[unsafe(no_mangle)]
pub extern "C" fn table_encode(table: &Table, codec: i32) -> *mut Vec<u8> {
    let compression = match codec {
        1 => Some(CompressionType::LZ4_FRAME),
        2 => Some(CompressionType::ZSTD),
        _ => None,
    };
    hand_over(|| {
        let options = IpcWriteOptions::default().try_with_compression(compression)?;
        let mut writer = StreamWriter::try_new_with_options(Vec::new(), &table.schema, options)?;
        for batch in &table.batches {
            writer.write(batch)?;
        }
        Ok(writer.into_inner()?)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn table_free(_table: Box<Table>) {}

/// The address of what `table_encode` wrote, and through `size` its length.
#[unsafe(no_mangle)]
#[allow(clippy::ptr_arg)] // A slice has no C equivalent.
pub extern "C" fn bytes_data(bytes: &Vec<u8>, size: &mut usize) -> *const u8 {
    *size = bytes.len();
    bytes.as_ptr()
}

#[unsafe(no_mangle)]
#[allow(clippy::box_collection)] // The box is the handle that C holds.
pub extern "C" fn bytes_free(_bytes: Box<Vec<u8>>) {}
