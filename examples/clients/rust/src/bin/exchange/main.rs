//! Exchanges arrays and streams between arrow-rs and bowstring through the C interface.
//!
//!     exchange STREAM
//!
//! Each library reads the IPC stream for itself, and compares what the other hands it with that.

mod bowstring;

use std::ptr::null;

use arrow_array::ffi::{FFI_ArrowSchema, from_ffi, to_ffi};
use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow_array::{Array as _, RecordBatch, RecordBatchReader, StructArray};
use arrow_ipc::reader::StreamReader;

use bowstring::*;

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

unsafe fn array_from_bowstring(batch: *const Array) -> Outcome<StructArray> {
    let mut schema = FFI_ArrowSchema::empty();
    let data = unsafe {
        let array = call(|out, error| bow_array_export(&mut schema, out, batch, error))?;
        from_ffi(array, &schema)?
    };
    data.validate_full()?; // arrow-rs trusts an import unless it is asked
    Ok(data.into())
}

fn array_to_bowstring(batch: &StructArray) -> Outcome<*const Array> {
    let (mut array, mut schema) = to_ffi(&batch.to_data())?;
    Ok(
        unsafe {
            call(|out, error| bow_array_import(out, &mut schema, &mut array, null(), error))?
        },
    )
}

unsafe fn stream_from_bowstring(table: *const Table) -> Outcome<Vec<RecordBatch>> {
    let reader = unsafe { call(|out, error| bow_table_read(out, table, error))? };
    let stream = unsafe { call(|out, error| bow_reader_export(out, reader, error))? };
    Ok(RecordBatchStreamReader::try_new(stream)?.collect::<Result<_, _>>()?)
}

fn stream_to_bowstring(batches: impl RecordBatchReader + Send + 'static) -> Outcome<*const Table> {
    let mut stream = FFI_ArrowArrayStream::new(Box::new(batches));
    unsafe {
        let reader = call(|out, error| bow_reader_import(out, &mut stream, null(), error))?;
        let table = call(|out, error| bow_table_collect(out, reader, error));
        bow_reader_release(reader);
        Ok(table?)
    }
}

fn main() -> Outcome<()> {
    let path = std::env::args().nth(1).ok_or("usage: exchange STREAM")?;
    let open = || -> Outcome<_> { Ok(StreamReader::try_new(std::fs::File::open(&path)?, None)?) };
    let batches = open()?.collect::<Result<Vec<_>, _>>()?;
    let bytes = std::fs::read(&path)?;

    unsafe {
        let table: *const Table =
            call(|out, error| bow_ipc_decode(out, bytes.as_ptr(), bytes.len(), null(), error))?;
        assert_eq!(stream_from_bowstring(table)?, batches);
        let imported = stream_to_bowstring(open()?)?;
        assert!(bow_table_equals(imported, table));
        bow_table_release(imported);

        for (i, batch) in batches.into_iter().map(StructArray::from).enumerate() {
            let chunk = *(*table).chunks.add(i);
            assert_eq!(array_from_bowstring(chunk)?, batch);
            let imported = array_to_bowstring(&batch)?;
            assert!(bow_array_equals(imported, chunk));
            bow_array_release(imported);
        }

        let (rows, chunks) = ((*table).length, (*table).n_chunks);
        println!("{rows} rows in {chunks} batches agree");
        bow_table_release(table);
    }
    Ok(())
}
