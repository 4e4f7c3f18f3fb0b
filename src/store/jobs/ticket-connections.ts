import pg from "pg";
import { LANES } from "./types.ts";

/** One for each lane to listen on, and two to take and return tickets. */
const CONNECTIONS = Object.keys(LANES).length + 2;

/** Statistics lag behind a queue that fills, and the planner would then sort all of it for each few tickets. */
const SESSION_SETTINGS = "set enable_sort = off; set jit = off";

type OnConnected = (error: Error | undefined, client: pg.PoolClient | undefined, release: () => void) => void;

/**
 * graphile-worker gives back its listening connection twice where that breaks while its pool ends. pg would throw
 * where nothing can catch it, and so end the process.
 */
class ForgivingPool extends pg.Pool {
  override connect(): Promise<pg.PoolClient>;
  override connect(onConnected: OnConnected): void;
  override connect(onConnected?: OnConnected): Promise<pg.PoolClient> | undefined {
    if (!onConnected) return super.connect();
    super.connect((error, client, release) => {
      let released = false;
      onConnected(error, client, (...fault: unknown[]) => {
        if (!released) release(...fault);
        released = true;
      });
    });
    return undefined;
  }
}

export function ticketConnections(url: string, onFault: () => void): pg.Pool {
  return new ForgivingPool({
    connectionString: url,
    max: CONNECTIONS,
    connectionTimeoutMillis: 5000,
    keepAlive: true,
    onConnect: (client) => client.query(SESSION_SETTINGS),
  })
    .on("error", onFault)
    .on("connect", (client) => client.on("error", onFault));
}
