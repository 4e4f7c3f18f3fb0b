import { once } from "node:events";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";

/** Outside the repository, where Node would find the project's own packages. */
export const ENVIRONMENTS = process.env.MARKSHEET_LIVE_ENVIRONMENTS ?? join(tmpdir(), "marksheet-live");

/** Passes each request on to `target`, and keeps its body. */
export async function startRecorder(target) {
  const requests = [];
  const recorder = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray());
    requests.push({ signal: request.url.split("/").at(-1), body });
    const { authorization, "content-type": type, "content-encoding": encoding = "identity" } = request.headers;
    const reply = await fetch(target + request.url, {
      method: "POST",
      headers: { authorization, "content-type": type, "content-encoding": encoding },
      body,
    });
    response.writeHead(reply.status, { "content-type": reply.headers.get("content-type") });
    response.end(Buffer.from(await reply.arrayBuffer()));
  });
  await once(recorder.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => recorder.close().closeAllConnections());
  return { url: `http://127.0.0.1:${recorder.address().port}`, requests };
}
