"""Copies the table `orders` with one of dlt's backends, through Parquet, which is its quickest route to DuckDB."""

import sys

import dlt
from dlt.sources.sql_database import sql_table

url, backend, *return_type = sys.argv[1:]
options = {"return_type": return_type[0]} if return_type else None
orders = sql_table(url, table="orders", backend=backend, backend_kwargs=options, chunk_size=100_000)
destination = dlt.destinations.duckdb("estate.duckdb")
pipeline = dlt.pipeline("orders", pipelines_dir="state", destination=destination, dataset_name="loaded")
pipeline.run(orders, write_disposition="replace", loader_file_format="parquet")
