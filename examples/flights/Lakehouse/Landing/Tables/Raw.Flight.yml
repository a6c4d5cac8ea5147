Table ID: Raw.Flight
Description: Every flight delivered. A load reads only the files that changed since the last one.
Primary key: date, origin, destination
Incremental: true
Schema:
  date: timestamp
  delay: integer
  distance: integer
  origin: varchar
  destination: varchar
Source:
  folder: Inbox.Flight
  date format: "%Y/%m/%d %H:%M"
