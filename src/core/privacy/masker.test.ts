import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { checkQuery } from "../rules/queries/check.ts";
import { valuesIn } from "../rules/signals/values.ts";
import { Masker } from "./masker.ts";

const ALL = { emails: true, phones: true, cards: true, ibans: true, apiKeys: true, patterns: [] };
const create = (more = {}, key = "one key") => Masker.create({ ...ALL, ...more }, Buffer.from(key));
const masker = await create({ patterns: [String.raw`\bKD-\d{6}\b`] });
const mask = (text) => masker.fresh().text(text);
const kindsOnly = (text) => text.replaceAll(/_\d[\da-f]{11}/g, "");
const SEEDED = { seed: 9, numRuns: 300 };

// Keys are put together here, so that no scanner of secrets takes this file for a leak.
const BODY = "a1B2c3D4e5F6g7H8i9J0k1L2";
// biome-ignore format: a table reads better in rows.
const VALUES = {
  EMAIL: ["ann.lee+shop@mail.example.co.uk", "sean.o'brien@example.ie", "josé@example.es"],
  PHONE: [
    "+14155550123", "+1 (415) 555-0123", "(415) 555-0123", "415-555-0123", "415.555.0123", "1-800-555-0199",
    "+44 (0)20 7946 0958", "020 7946 0958", "+49 30 1234567", "030 / 1234567", "06 12 34 56 78", "0049 171 2345678",
  ],
  CARD: ["4111111111111111", "4111 1111 1111 1111", "5555-5555-5555-4444", "3782 822463 10005", "6011111111111117"],
  IBAN: ["DE89370400440532013000", "GB82 WEST 1234 5698 7654 32", "fr1420041010050500013m02606", "NO9386011117947"],
  KEY: [`sk-proj-${BODY}`, `ghp_${BODY}`, `msk_${BODY}`, `AKIA${"A2".repeat(8)}`, `eyJ${BODY}.eyJ${BODY}.${BODY}`],
  MASKED: ["KD-123456"],
};
const EVERY_VALUE = Object.values(VALUES).flat();

describe("what is masked", () => {
  test.each(Object.entries(VALUES))("%s", (kind, values) => {
    for (const value of values) {
      for (const around of ["_", "Use _ today.", "(_)", "'_'", "**_**", "a,_,3", String.raw`{"cut off":"a\n_`]) {
        expect(kindsOnly(mask(around.replace("_", value))), value).toBe(around.replace("_", kind));
      }
    }
  });

  test.each([
    ["4111 1111 1111 1111 123 12/27", "CARD 123 12/27"],
    ["+1 415 555 0123 24 hours a day", "PHONE 24 hours a day"],
    ["020 7946 0958 24 hours a day", "PHONE 24 hours a day"],
    ["BE68 5390 0754 7034 from now", "IBAN from now"],
    ["My phone number is 4155550123. Text 4155550123.", "My phone number is PHONE. Text PHONE."],
    ['{"homePhone": 4155550123, "total": 4155550199}', '{"homePhone": "PHONE", "total": 4155550199}'],
    [`Authorization: Bearer ${BODY}`, "Authorization: Bearer KEY"],
    [`{"api_key":"${BODY}"}`, '{"api_key":"KEY"}'],
    [`-----BEGIN PRIVATE ${"KEY"}-----\n${BODY}\n-----END PRIVATE KEY----- ok`, "KEY ok"],
    ["https://example.com/?to=ann%40example.com&tel=%2B14155550123", "https://example.com/?to=EMAIL&tel=PHONE"],
    [String.raw`["\u003cann\u0040example.com\u003e", 1.50]`, '["<EMAIL>", 1.50]'],
    ['```json\n{"card": 4111111111111111}\n```', '```json\n{"card": "CARD"}\n```'],
    ["请联系ann@example.com谢谢", "请联系EMAIL谢谢"],
  ])("%s", (text, expected) => expect(kindsOnly(mask(text))).toBe(expected));

  // biome-ignore format: a table reads better in rows.
  test.each([
    "2024-05-15", "05/15/2024 10:30", "01.02.2024 10 units", "01-02-2024 1030", "2024-05-15T10:30:00.123+01:00",
    "Call me on 2024-05-15", "1715767800", "1715767800123", "1715767800123456", "20240515103000", "09:00-17:00", "0900-1700 30",
    "01/2024 - 03/2024", "$1,234,567.89", "1 234 567 890", "+1 250 000", "+25000000", "+37.7749295", "0.4111111111111111",
    "#W2378156", "order 4155550123", "Order number: 123-456-7890", "ORD-415-555-0123", "112-1234567-1234567",
    "9400 1000 0123 4567 8901 23", "550e8400-e29b-41d4-a716-446655440000", "00000000-0000-0000-0000-000000000000",
    "192.168.100.200", "978-0-306-40615-7", "02134-1234", "4111 1111 1111 1112", "DE89370400440532013001", "iPhone 1234567",
    "react@19.2.0", "logo@2x.png", "https://example.com/@ann.lee", "sk-learn-for-complete-beginners",
    "https://example.com/2020/03/04/123456/news", "0b1c2d3e-3b4d-44ae-be68-539007547034",
  ])("not %s", (text) => expect(mask(text)).toBe(text));

  test("no UUID, time or amount", () => {
    const time = fc.date({ min: new Date("2001-01-01"), max: new Date("2033-01-01"), noInvalidDate: true });
    const locale = fc.constantFrom("en-US", "en-GB", "de-DE", "fr-FR", "nl-NL", "sv-SE");
    const spelt = fc.tuple(
      fc.oneof(
        time,
        fc.nat().map((cents) => cents / 100),
      ),
      locale,
    );
    const harmless = fc.oneof(
      fc.uuid(),
      time.map((at) => `${at.toISOString()} ${at.getTime()}`),
      spelt.map(([value, language]) => value.toLocaleString(language)),
    );
    fc.assert(
      fc.property(harmless, (text) => mask(text) === text),
      { ...SEEDED, numRuns: 1000 },
    );
  });

  test("only the kinds that are on", async () => {
    const text = "ann@example.com +14155550123";
    expect(kindsOnly((await create({ emails: false })).text(text))).toBe("ann@example.com PHONE");
  });

  test("every match of a pattern, also long ones late in a text", async () => {
    const own = await create({ patterns: ["<[^>]*>", "(?i)^START|end$"] });
    const text = `start ${"<a> start end ".repeat(100)}<${"b".repeat(3000)}> end`;
    expect(kindsOnly(own.text(text))).toBe(`MASKED ${"MASKED start end ".repeat(100)}MASKED MASKED`);
  });
});

describe("placeholders", () => {
  test("are equal for spellings of one value, and differ by value and by key", async () => {
    const distinct = (...values) => new Set(values.map(mask)).size;
    expect(distinct("Ann@Example.com", "ann@example.com")).toBe(1);
    expect(distinct("+14155550123", "(415) 555-0123", "415-555-0123")).toBe(1);
    expect(distinct("+44 20 7946 0958", "0044 20 7946 0958", "020 7946 0958")).toBe(1);
    expect(distinct("4111111111111111", "4111-1111-1111-1111")).toBe(1);
    expect(distinct("DE89370400440532013000", "de89 3704 0044 0532 0130 00")).toBe(1);
    expect(distinct("ann@example.com", "anne@example.com", "415-555-0123", "615-555-0123")).toBe(4);
    expect((await create({}, "another key")).text("ann@example.com")).not.toBe(mask("ann@example.com"));
  });

  test("are identifiers to the signal unsupported_value", () => {
    fc.assert(
      fc.property(fc.nat(), (number) => {
        const placeholder = mask(`user${number}@example.com`);
        expect([...valuesIn(`Write to ${placeholder}.`, () => true)]).toEqual([placeholder]);
      }),
      SEEDED,
    );
  });

  test("leave SQL valid", async () => {
    const text = mask(
      "select 1 from t where a = 4111111111111111 and phone = 4155550123 and b like '%ann@example.com' and c in (+14155550199)",
    );
    expect(kindsOnly(text)).toBe(
      "select 1 from t where a = CARD and phone = PHONE and b like '%EMAIL' and c in (PHONE)",
    );
    expect((await checkQuery({ language: "sql", text }, "postgresql")).outcome).toBe("valid");
  });
});

describe("on any text", () => {
  const glue = fc.constantFrom(..." \n\t.,-+()@\"'\\/_:{}[]0a", "phone ", "\\n", "12", "x.com");
  const soup = fc
    .array(fc.oneof(fc.constantFrom(...EVERY_VALUE), glue, glue), { maxLength: 14 })
    .map((parts) => parts.join(""));

  test("masking twice changes nothing", async () => {
    const greedy = await create({ patterns: [String.raw`\d{3}`, "[A-Z]{4,}", String.raw`_\w+`] });
    fc.assert(
      fc.property(soup, fc.constantFrom(masker, greedy), (text, own) => {
        const once = own.fresh().text(text);
        expect(own.fresh().text(once)).toBe(once);
      }),
      { ...SEEDED, numRuns: 1000 },
    );
  });

  test("JSON is masked as its value is, at any depth of quoting", () => {
    const leaf = fc.oneof(
      fc.tuple(fc.constantFrom("", "a\n", "é\t", '"'), fc.constantFrom(...EVERY_VALUE)).map((parts) => parts.join("")),
      fc.constant(4111111111111111),
      fc.jsonValue({ maxDepth: 1 }),
    );
    fc.assert(
      fc.property(fc.array(fc.record({ held: leaf })), (given) => {
        const value = JSON.parse(JSON.stringify(given));
        const masked = mask(JSON.stringify({ inner: JSON.stringify(value, null, 1) }));
        expect(JSON.parse(JSON.parse(masked).inner)).toEqual(masker.fresh().json(value));
        for (const secret of EVERY_VALUE) expect(masked).not.toContain(secret);
      }),
      { ...SEEDED, numRuns: 100 },
    );
  });

  test.each(["1", "1 ", "a", "a@", "a.", "sk-", "eyJ-", "DE89 ", "\\", '"', "["])(
    "a long run of %s holds nothing",
    async (part) => {
      const text = part.repeat(100_000 / part.length);
      expect((await create()).text(text) === text).toBe(true);
    },
  );
});
