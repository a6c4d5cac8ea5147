/*
Table ID: Ref.Punctuality
Description: Bands of delay, in minutes. Static, so it loads once.
Primary key: band
Static: true
*/
select *
from (values
  ('on time', -1440, 14),
  ('late', 15, 59),
  ('very late', 60, 100000)
) as bands(band, lowest_delay, highest_delay)
