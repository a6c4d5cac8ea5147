// The few helpers that the client shares with the server, so that both word things alike.
export { groupBy } from "../estate/group-by";
export { messageOf, type Problem, problemText } from "../estate/problem";
export { counted, durationText, grouped, HEALTH_WORDS } from "../estate/wording";
