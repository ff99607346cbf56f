// Reads IPC with Arrow's JavaScript library, and prints its rows as JSON or writes it again.
//
//     node relay.js stream|file INPUT [OUTPUT none|lz4]
import { readFileSync, writeFileSync } from "node:fs";

import { CompressionType, compressionRegistry, tableFromIPC, tableToIPC } from "apache-arrow";
import * as zstd from "fzstd";
import lz4 from "lz4js";

// The library has no codecs of its own. What version 21 compresses is malformed: write with "none".
const { LZ4_FRAME, ZSTD } = CompressionType;
compressionRegistry.set(LZ4_FRAME, { encode: lz4.compress, decode: lz4.decompress });
// The copy is aligned, which Arrow needs and fzstd does not promise.
compressionRegistry.set(ZSTD, { decode: (data) => zstd.decompress(data).slice() });

const [format, input, output, codec] = process.argv.slice(2);
const table = tableFromIPC(readFileSync(input));
if (output) {
  writeFileSync(output, tableToIPC(table, format, codec === "lz4" ? LZ4_FRAME : null));
} else {
  const plain = (_, value) => (typeof value === "bigint" ? Number(value) : value);
  for (const row of table) {
    console.log(JSON.stringify(row, plain));
  }
}
