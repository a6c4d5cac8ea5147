/*
View ID: Flight.Leg
Description: Each flight with its band of punctuality.
*/
select flight.date as departed_at, flight.origin, flight.destination, flight.distance, flight.delay, punctuality.band
from Landed.Flight as flight
left join Ref.Punctuality as punctuality
  on flight.delay between punctuality.lowest_delay and punctuality.highest_delay
