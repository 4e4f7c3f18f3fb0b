// HTTP ingest of 8 KB conversations, durable and scored, beside the bare store's rate.
import { bareStoreRate } from "./lib/bare-store.mjs";
import { chatBodies } from "./lib/chat-log.mjs";
import { quick, report } from "./lib/report.mjs";
import { inParallel, newLocation, startServer } from "./lib/server.mjs";

const COUNT = quick ? 3000 : 30_000;
const WARM_UP = 2000;
const bodies = chatBodies(COUNT + WARM_UP);

const bareLocation = await newLocation();
const bare = await bareStoreRate(bareLocation, bodies.slice(0, COUNT));
await bareLocation.remove();
report(`bare ${bareLocation.databaseUrl ? "PostgreSQL" : "SQLite"}`, bare, { unit: "/s" });

for (const { perRequest, atATime } of [
  { perRequest: 1, atATime: 128 },
  { perRequest: 50, atATime: 4 },
]) {
  const location = await newLocation();
  const server = await startServer(location);
  const send = (part) =>
    inParallel(part.length / perRequest, atATime, (index) =>
      server.api("POST", "/conversations", Buffer.concat(part.slice(index * perRequest, (index + 1) * perRequest))),
    );
  await send(bodies.slice(COUNT));
  const rate = COUNT / (await send(bodies.slice(0, COUNT)));
  const { conversations } = await server.api("GET", "/overview?from=2026-03-01&to=2026-03-01");
  await server.stop();
  await location.remove();
  if (conversations !== bodies.length)
    throw new Error(`${conversations} of ${bodies.length} conversations were stored.`);
  report(`ingest / bare store, ${perRequest} a request, ${atATime} at a time`, (100 * rate) / bare, {
    unit: "%",
    atLeast: 25,
    note: `${Math.round(rate)}/s`,
  });
}
