import { parentPort, workerData } from "node:worker_threads";
import { messageOf } from "../../core/errors.ts";
import { SqliteConnection } from "./connection.ts";
import type { ReadReply, ReadRequest } from "./reader-pool.ts";

const connection = new SqliteConnection(workerData as string, { readOnly: true });

parentPort?.on("message", (request: ReadRequest | "close") => {
  if (request === "close") {
    connection.close();
    parentPort?.close();
    return;
  }
  let reply: ReadReply;
  try {
    reply = { rows: connection.execute(request.sql, request.parameters).rows };
  } catch (error) {
    reply = { error: messageOf(error) };
  }
  parentPort?.postMessage(reply);
});
