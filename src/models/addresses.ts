import { BlockList, isIP } from "node:net";

/** Where clouds serve a machine's credentials: the link-local ranges, and the few such services outside them. */
const refused = new BlockList();
refused.addSubnet("169.254.0.0", 16, "ipv4");
refused.addSubnet("fe80::", 10, "ipv6");
refused.addSubnet("::a9fe:0", 112, "ipv6");
refused.addSubnet("64:ff9b::a9fe:0", 112, "ipv6");
refused.addAddress("fd00:ec2::254", "ipv6");
refused.addAddress("100.100.100.200", "ipv4");

/** True for a link-local address in any IPv4 or IPv6 form; false for all else, names included. */
export function isLinkLocal(address: string): boolean {
  const bare = address.replace(/^\[|\]$/g, "").replace(/%.*/, "");
  const family = isIP(bare);
  return family !== 0 && refused.check(bare, family === 4 ? "ipv4" : "ipv6");
}

/** Why Marksheet will not call this URL, to follow a field's name; `undefined` if it will. Makes no request. */
export function urlProblem(text: string): string | undefined {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== "http:" && url?.protocol !== "https:")
    return "must be a URL that begins with http:// or https://";
  if (url.username || url.password) return "must hold no user name or password";
  if (isLinkLocal(url.hostname)) return "must not be a link-local address";
  return undefined;
}
