//! The few calls of the C library that the example needs. NULL options are the defaults.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::mem::MaybeUninit;

use arrow_array::ffi::{FFI_ArrowArray, FFI_ArrowSchema};
use arrow_array::ffi_stream::FFI_ArrowArrayStream;

pub type Array = c_void;
pub type Reader = c_void;
type Options = c_void;

#[repr(C)]
pub struct Table {
    field: *const c_void,
    pub length: i64,
    pub n_chunks: i64,
    pub chunks: *const *const Array,
}

#[repr(C)]
pub struct Error {
    status: c_int,
    system_code: c_int,
    batch: i64,
    row: i64,
    byte_offset: i64,
    column: [c_char; 256],
    reason: [c_char; 640],
    message: [c_char; 1024],
}

/// Makes a call that fills an output and takes an error, and gives one or the other.
///
/// # Safety
///
/// `function` must fill the output when it returns 0, and the error otherwise.
pub unsafe fn call<T>(function: impl FnOnce(*mut T, *mut Error) -> c_int) -> Result<T, String> {
    let (mut out, mut error) = (MaybeUninit::zeroed(), MaybeUninit::zeroed());
    if function(out.as_mut_ptr(), error.as_mut_ptr()) == 0 {
        return Ok(unsafe { out.assume_init() });
    }
    let message = unsafe { CStr::from_ptr(error.assume_init_ref().message.as_ptr()) };
    Err(message.to_string_lossy().into_owned())
}

#[link(name = "bowstring")]
unsafe extern "C" {
    pub fn bow_ipc_decode(
        out: *mut *const Table,
        data: *const u8,
        size: usize,
        options: *const Options,
        error: *mut Error,
    ) -> c_int;

    pub fn bow_array_import(
        out: *mut *const Array,
        schema: *mut FFI_ArrowSchema,
        array: *mut FFI_ArrowArray,
        options: *const Options,
        error: *mut Error,
    ) -> c_int;
    pub fn bow_array_export(
        out_schema: *mut FFI_ArrowSchema,
        out: *mut FFI_ArrowArray,
        array: *const Array,
        error: *mut Error,
    ) -> c_int;
    pub fn bow_array_equals(a: *const Array, b: *const Array) -> bool;
    pub fn bow_array_release(array: *const Array);

    pub fn bow_reader_import(
        out: *mut *mut Reader,
        stream: *mut FFI_ArrowArrayStream,
        options: *const Options,
        error: *mut Error,
    ) -> c_int;
    pub fn bow_reader_export(
        out: *mut FFI_ArrowArrayStream,
        reader: *mut Reader,
        error: *mut Error,
    ) -> c_int;
    pub fn bow_reader_release(reader: *mut Reader);

    pub fn bow_table_read(out: *mut *mut Reader, table: *const Table, error: *mut Error) -> c_int;
    pub fn bow_table_collect(
        out: *mut *const Table,
        reader: *mut Reader,
        error: *mut Error,
    ) -> c_int;
    pub fn bow_table_equals(a: *const Table, b: *const Table) -> bool;
    pub fn bow_table_release(table: *const Table);
}
