/*
Table ID: Flight.DelayByAirport
Description: How late the flights from each airport are.
Primary key: code
*/
select
  airport.code,
  airport.name,
  count(*) as flights,
  count(*) filter (where leg.band <> 'on time') as late_flights,
  round(avg(leg.delay), 1) as mean_delay
from Flight.Leg as leg
join Ref.Airport as airport on airport.code = leg.origin
group by airport.code, airport.name
