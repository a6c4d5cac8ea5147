Table ID: Raw.Airport
Description: The US airports that the flights use.
Primary key: iata
Source:
  files: data/airports.csv
