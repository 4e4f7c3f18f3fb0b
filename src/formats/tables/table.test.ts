import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { readTables } from "./table.ts";

const knows = (name) => /^(question|answer)$/i.test(name);

async function read(input, size = 1 << 20, encoding = undefined) {
  const bytes = Buffer.from(input);
  const chunks = [];
  for (let start = 0; start < bytes.length; start += size) chunks.push(bytes.subarray(start, start + size));
  const [table] = await readTables(chunks, knows, { encoding });
  const rows = [];
  for await (const batch of table.rows) rows.push(...batch);
  return { header: table.header, rows, cells: rows.map((row) => row.fault ?? row.cells) };
}

const TEXT = 'question,answer\n"Größe, bitte?","„groß“ – 5 €\nso ""ist"" es"\nb,c\n';
const CELLS = [
  ["Größe, bitte?", '„groß“ – 5 €\nso "ist" es'],
  ["b", "c"],
];
const CP1252 = { "„": "\x84", "“": "\x93", "–": "\x96", "€": "\x80" };

test.for([
  ["clean", TEXT],
  ["a byte order mark", `\ufeff${TEXT}`],
  ["CRLF", TEXT.replaceAll("\n", "\r\n")],
  ["CR", TEXT.replaceAll("\n", "\r")],
  ["semicolons", `sep=;\n${TEXT.replace(/,(?! )/g, ";")}`],
  ["tabs", TEXT.replace(/,(?! )/g, "\t")],
  ["spaces after commas", TEXT.replace(/,(?! )/g, ", ")],
  ["titles and empty rows", `Export, March; all\n\nDate:,today\n,\n${TEXT},\n\n`],
  ["a repeated header", TEXT.replace("b,c", "question,answer\nb,c")],
  ["UTF-16", Buffer.from(`\ufeff${TEXT}`, "utf16le")],
  ["UTF-16 without a mark", Buffer.from(TEXT, "utf16le").swap16(), "utf-16be"],
  [
    "Windows-1252",
    Buffer.from(
      TEXT.replace(/[„“–€]/g, (sign) => CP1252[sign]),
      "latin1",
    ),
    "windows-1252",
  ],
  ["gzip", gzipSync(TEXT)],
])("reads a file with %s", async ([, input, encoding]) => {
  expect(await read(input, undefined, encoding)).toMatchObject({ header: ["question", "answer"], cells: CELLS });
});

test("any cells come back, with their lines, however the bytes are cut", async () => {
  const cell = fc.string({ unit: fc.constantFrom(...'ab ,;|\t"\né😀') }).map((text) => `x${text}`.trim());
  const table = fc.array(fc.tuple(cell, cell), { maxLength: 8 });
  const layout = fc.tuple(fc.constantFrom(",", ";", "\t", "|"), fc.constantFrom("\n", "\r\n"));
  await fc.assert(
    fc.asyncProperty(table, layout, fc.integer({ min: 1, max: 50 }), async (rows, [separator, end], size) => {
      const lines = rows.map((row) => row.map((text) => `"${text.replaceAll('"', '""')}"`).join(separator));
      const result = await read([`question${separator}answer`, ...lines].join("\n").replaceAll("\n", end), size);
      const lineOf = (at) => ["", ...lines.slice(0, at), ""].join("\n").split("\n").length;
      expect(result.rows).toEqual(rows.map((cells, at) => ({ line: lineOf(at), cells })));
    }),
    { seed: 3, numRuns: 150 },
  );
});

test("stray quotes in tab-separated text are text", async () => {
  const rows = [
    ['"Open', "a"],
    ['He said "hi" twice', '5" long'],
    ['"Yes" it is', "b"],
    ["c", '"never closed'],
    ["d", "e"],
  ];
  const { cells } = await read(`question\tanswer\n${rows.map((row) => row.join("\t")).join("\n")}\n`);
  expect(cells).toEqual(rows);
});

test("a bent row is named, and costs no other", async () => {
  const { rows } = await read('question,answer\na,b,c\nd,"e\nf,"g" h\ni,j\nk,"l');
  expect(rows).toMatchObject([
    { line: 2, fault: expect.stringContaining("3 cells, and the header 2") },
    { line: 3, fault: expect.stringContaining("lines 3 to 4") },
    { line: 5, cells: ["i", "j"] },
    { line: 6, fault: expect.stringContaining("never closed") },
  ]);
});

test("one column keeps its commas, and unknown names are still a header", async () => {
  expect((await read("Question\nWhere, and when?\n")).cells).toEqual([["Where, and when?"]]);
  expect((await read("Bericht\nFrage;Antwort;Frage\na;b;c\n")).header).toEqual(["Frage", "Antwort", "Frage (2)"]);
});
