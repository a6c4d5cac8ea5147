/*
Table ID: Flight.Route
Description: Each pair of airports with a flight between them.
Primary key: origin, destination
*/
select
  leg.origin,
  leg.destination,
  departure.city as from_city,
  arrival.city as to_city,
  count(*) as flights,
  max(leg.distance) as miles
from Flight.Leg as leg
join Ref.Airport as departure on departure.code = leg.origin
join Ref.Airport as arrival on arrival.code = leg.destination
group by leg.origin, leg.destination, departure.city, arrival.city
