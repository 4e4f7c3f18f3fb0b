// Loaded into the server under test. Should a generated address get through, it is logged and never looked up or called.
import dns from "node:dns";
import { syncBuiltinESMExports } from "node:module";
import { Socket } from "node:net";

const allowed = process.env.ALLOWED_ADDRESSES.split(",");

function refuse(address) {
  console.error(`Kept from calling ${address}`);
  throw new Error("This test allows no such call.");
}

const { connect } = Socket.prototype;
Socket.prototype.connect = function (...given) {
  const [first, second] = given.flat();
  const address = typeof first === "object" ? `${first.host}:${first.port}` : `${second}:${first}`;
  return allowed.includes(address) ? connect.apply(this, given) : refuse(address);
};
for (const resolver of [dns, dns.promises]) {
  const { lookup } = resolver;
  resolver.lookup = (host, ...rest) => (host === "127.0.0.1" ? lookup(host, ...rest) : refuse(host));
}
syncBuiltinESMExports();
