/*
Table ID: Ref.Airport
Description: Airports, by their three-letter code.
Primary key: code
Not null:
  - name
*/
select iata as code, name, city, state
from Landed.Airport
