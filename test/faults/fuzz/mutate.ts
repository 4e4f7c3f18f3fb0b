const nested = (depth, open, close) => open.repeat(depth) + 1 + close.repeat(depth);

const ODD_NUMBERS = `0 -0 -1 0.5 1.5 1e-320 2147483648 4294967296 99999999999 9007199254740993 9223372036854775807
  18446744073709551615 253402300800000 8640000000000001 -62135596800000 1e21 1e308 1e999 -1e999`.split(/\s+/);
const ODD_TIMES = `0000-00-00 0001-01-01T00:00:00Z 1969-12-31T23:59:59Z 1970-01-01T00:00:00Z 2026-02-30 01/02/2026
  9999-12-31T23:59:59-23:59 +275760-09-13T00:00:00Z 2026-03-01T24:00:60.123456789+14:00`.split(/\s+/);
const ODD_KEYS = `__proto__ constructor toString valueOf toJSON hasOwnProperty length id role content messages type
  usage timestamp metadata tool_calls parts`.split(/\s+/);
const ODD_TEXTS = [
  ...["", " ", "\0", "a\0b", "\ud800", "x\udfffy", "\ufeff", "😀".repeat(200), "'; --", "%", "a:1", "NaN", "Infinity"],
  ...["{", "[", '"', "null", "user", "assistant", "tool", "personal_chat", "incident_rca", "{{a}}", "</think>"],
  ...["```sql\nselect \0 from\n```", "```promql\nrate(x[5m\n```", `${"a ".repeat(10_000)}!`, "9".repeat(400)],
  ...[nested(150, "[", "]"), nested(8000, '{"a":', "}"), ...ODD_NUMBERS, ...ODD_TIMES, ...ODD_KEYS],
];
/** As JSON text, since some have no value that `JSON.stringify` would write. */
const ODD_VALUES = [
  ...["null", "true", "[]", "{}", "[null]", "[[]]", '{"__proto__":{"polluted":1}}', '{"toString":1,"valueOf":1}'],
  ...[nested(90, "[", "]"), nested(8000, "[", "]"), nested(8000, '{"content":', "}")],
];
const PUNCTUATION = [...'",;\t\n\r{}[]:\\<>&*#-|', "\r\n", '""', "&a ", "*a", "<<: *a", "!!binary ", "? "];

/** Damage below any syntax: flipped, dropped, repeated and cut-off bytes. */
export function mutateBytes(dice, original) {
  let bytes = Buffer.from(original);
  for (let edits = 1 + dice.below(3); edits > 0; edits--) {
    const at = dice.below(bytes.length);
    const end = Math.min(bytes.length, at + 1 + dice.below(dice.pick([4, 12, 200])));
    const splice = (...middle) => Buffer.concat([bytes.subarray(0, at), ...middle, bytes.subarray(end)]);
    bytes = dice.pick([
      () => bytes.fill(dice.below(256), at, Math.min(end, at + 1)),
      () => bytes.fill(dice.pick([0, 0x7f, 0x80, 0xff]), at, end),
      () => bytes.fill(dice.pick(ODD_TEXTS) || " ", at, end),
      () => splice(),
      () => splice(...Array(dice.pick([2, 50])).fill(bytes.subarray(at, end))),
      () => bytes.subarray(0, at),
    ])();
  }
  return bytes;
}

/** Swaps words and numbers for odd ones, and adds punctuation. `spots` finds what may be swapped. */
export function mutateText(dice, original, spots = /[\w.:+-]+/g) {
  let text = original;
  for (let edits = 1 + dice.below(3); edits > 0; edits--) {
    const { 0: word, index } = dice.pick([...text.matchAll(spots)]) ?? { 0: "", index: 0 };
    const put = dice.pick([
      () => dice.pick(ODD_TEXTS),
      () => JSON.stringify(dice.pick(ODD_TEXTS)),
      () => dice.pick(ODD_VALUES),
      () => dice.pick(/^\d/.test(word) ? [...ODD_NUMBERS, ...ODD_TIMES] : ODD_KEYS),
      () => dice.pick(PUNCTUATION).repeat(dice.pick([1, 1, 1, 3000])) + word,
    ])();
    text = text.slice(0, index) + put + text.slice(index + word.length);
  }
  return text;
}

function placesIn(holder) {
  if (typeof holder !== "object" || holder === null) return [];
  return Object.keys(holder).flatMap((key) => [{ holder, key }, ...placesIn(holder[key])]);
}

/** Gives JSON text that still parses, with odd values, keys and shapes, also in JSON that stands inside a string. */
export function mutateJson(dice, original) {
  const root = structuredClone(original);
  const raws = [];
  const raw = (text) => `<raw ${raws.push(text) - 1}>`;
  const places = placesIn(root);
  for (let edits = places.length > 0 ? dice.pick([1, 1, 2, 3, 6]) : 0; edits > 0; edits--) {
    const { holder, key } = dice.pick(places);
    const value = holder[key];
    const other = dice.pick(places);
    const put = (at, given) =>
      Object.defineProperty(holder, at, { value: given, enumerable: true, configurable: true });
    const alike = () => {
      if (typeof value === "number") return raw(dice.pick(ODD_NUMBERS));
      if (typeof value !== "string") return raw(dice.pick(ODD_VALUES));
      if (/^\d/.test(value)) return dice.pick([...ODD_NUMBERS, ...ODD_TIMES]);
      return mutateInnerJson(dice, value) ?? dice.pick(ODD_TEXTS);
    };
    dice.pick([
      () => put(key, alike()),
      () => put(key, alike()),
      () => put(key, alike()),
      () => put(key, raw(dice.pick(dice.pick([ODD_VALUES, ODD_NUMBERS])))),
      () => put(key, JSON.parse(JSON.stringify(other.holder[other.key] ?? null))),
      () => put(key, [value]),
      () => delete holder[key],
      () => (Array.isArray(holder) ? put(holder.length, value) : put(dice.pick([...ODD_KEYS, ...ODD_TEXTS]), value)),
    ])();
  }
  return JSON.stringify(root).replaceAll(/"<raw (\d+)>"/g, (_, index) => raws[index]);
}

function mutateInnerJson(dice, text) {
  if (!/^[[{].{8,5000}[\]}]$/s.test(text)) return undefined;
  try {
    return mutateJson(dice, JSON.parse(text));
  } catch {
    return undefined;
  }
}
