"""Writes a frame to a LanceDB table, scans it into another frame, and searches it.

python lancedb_table.py FOLDER
"""

import sys

import lancedb
import pyarrow as pa

import bowstring as bow

places = bow.DataFrame(
    [
        bow.Series.string("name", ["Oslo", "Lima", None, "Köln"]),
        bow.Series("tags", [["port", "capital"], [], None, ["river"]]),
        bow.Series(
            "vector", [[60, 11], [-12, -77], [0, 0], [51, 7]], "fixed_size_list<float32>[2]"
        ),
    ]
)

# LanceDB takes only classes that it knows. Wrapping the frame in one copies nothing.
table = lancedb.connect(sys.argv[1]).create_table("places", pa.table(places))

scanned = bow.from_arrow(table.search().to_batches())
print(scanned.to_rows())

nearest = bow.from_arrow(table.search([52.0, 13.0]).limit(2).to_batches())
print(nearest["name"].to_list())
