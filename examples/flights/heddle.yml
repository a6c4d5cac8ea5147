estates:
  local:
    engine: duckdb
