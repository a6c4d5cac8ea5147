"""Merges flights.parquet by key. The file is handed over as it is, which is dlt's quickest route."""

import dlt
import pyarrow.parquet
from dlt.common.libs.pyarrow import py_arrow_to_table_schema_columns


@dlt.resource(name="flight", primary_key="id", write_disposition="merge")
def flights():
    columns = py_arrow_to_table_schema_columns(pyarrow.parquet.read_schema("flights.parquet"))
    yield dlt.mark.with_file_import("flights.parquet", "parquet", hints=dlt.mark.make_hints(columns=columns))


destination = dlt.destinations.duckdb("estate.duckdb")
dlt.pipeline("flights", pipelines_dir="state", destination=destination, dataset_name="loaded").run(flights())
