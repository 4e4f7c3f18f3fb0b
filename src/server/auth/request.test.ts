import { expect, test } from "vitest";
import { clientAddress, overTls, preferredLanguage, refuseCrossOriginWrite } from "./request.ts";

const app = (config = {}) => ({ config: { publicUrl: "http://127.0.0.1:7318", ...config } });
const proxied = app({ trustProxy: true });
const request = (headers, remoteAddress = "::ffff:192.0.2.9") => ({
  req: { method: "POST", header: (name) => headers[name] },
  env: { incoming: { socket: { remoteAddress } } },
});

test("forwarded headers count only behind a trusted proxy", () => {
  const http = request({ "x-forwarded-for": "192.0.2.1, 192.0.2.2:4711", "x-forwarded-proto": "https" });
  expect([clientAddress(app(), http), overTls(app(), http)]).toEqual(["192.0.2.9", false]);
  expect([clientAddress(proxied, http), overTls(proxied, http)]).toEqual(["192.0.2.2", true]);

  const write = request({ origin: "https://q.example", host: "10.0.0.2:7318", "x-forwarded-host": "q.example" });
  expect(() => refuseCrossOriginWrite(app(), write)).toThrow("another site");
  expect(() => refuseCrossOriginWrite(proxied, write)).not.toThrow();
});

test("a server at 127.0.0.1 takes writes from its pages at localhost, but not from another port", () => {
  const from = (origin) => () => refuseCrossOriginWrite(app(), request({ origin, host: "localhost:7318" }));
  expect(from("http://localhost:7318")).not.toThrow();
  expect(from("http://localhost:3000")).toThrow("another site");
});

test("an IPv6 network is one address, however it is spelled", () => {
  const addressOf = (given) => clientAddress(proxied, request({ "x-forwarded-for": given }));
  const same = ["2001:db8::1", "2001:0DB8:0:0:1:2:3:4", "[2001:db8::5:6]:443"].map(addressOf);
  expect(new Set(same).size).toBe(1);
  expect(addressOf("2001:db8:0:1::1")).not.toBe(same[0]);
});

test.for([
  ["de-CH,de;q=0.9,en;q=0.8", "de-CH"],
  ["en;q=0.5, *, fr", "fr"],
  ["*", undefined],
  ["en;q=0", undefined],
  ["say only yes", undefined],
])("Accept-Language %s", ([header, language]) => {
  expect(preferredLanguage(request({ "accept-language": header }))).toBe(language);
});
