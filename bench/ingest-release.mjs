// HTTP ingest of 8 KB conversations beside 0.1.0. The two servers take turns, so that both meet the same machine.
import { chatBodies } from "./lib/chat-log.mjs";
import { fromRelease } from "./lib/release.mjs";
import { median, quick, report } from "./lib/report.mjs";
import { inParallel, newLocation, startServer } from "./lib/server.mjs";

const PER_ROUND = quick ? 500 : 2000;
const ROUNDS = quick ? 2 : 7;
const bodies = chatBodies(PER_ROUND * (ROUNDS + 1));
const release = await fromRelease("server.mjs");

for (const { perRequest, atATime } of [
  { perRequest: 1, atATime: 128 },
  { perRequest: 50, atATime: 4 },
]) {
  const locations = [await newLocation(), await newLocation()];
  const servers = [await startServer(locations[0]), await release.startServer(locations[1])];
  const seconds = [[], []];
  for (let round = 0; round <= ROUNDS; round++) {
    const part = bodies.slice(round * PER_ROUND, (round + 1) * PER_ROUND);
    for (const [index, server] of servers.entries()) {
      const taken = await inParallel(PER_ROUND / perRequest, atATime, (request) =>
        server.api(
          "POST",
          "/conversations",
          Buffer.concat(part.slice(request * perRequest, (request + 1) * perRequest)),
        ),
      );
      // The first round warms up.
      if (round > 0) seconds[index].push(taken);
    }
  }
  for (const server of servers) await server.stop();
  for (const location of locations) await location.remove();
  const [now, then] = seconds.map(median);
  report(`ingest's time / the release's, ${perRequest} a request`, now / then, {
    unit: "×",
    atMost: 1.1,
    note: `${Math.round(PER_ROUND / now)} and ${Math.round(PER_ROUND / then)} a second`,
  });
}
