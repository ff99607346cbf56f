"""Streams an ADBC query to an IPC file, and ingests that file as another table. No pyarrow.

python adbc_sqlite.py DATABASE QUERY FILE TABLE
"""

import sys

from adbc_driver_sqlite import dbapi

import bowstring as bow

database, query, path, table = sys.argv[1:]

with dbapi.connect(database) as connection, connection.cursor() as cursor:
    cursor.execute(query)
    # The driver's stream is written as it comes, one batch at a time.
    bow.write_ipc(cursor.fetch_arrow(), path, compression="zstd")

    frame = bow.read_ipc(path)
    rows = cursor.adbc_ingest(table, frame)
    connection.commit()

print(f"{rows:,} rows in {frame.num_batches} batches")
