import { strToU8, zipSync } from "fflate";

/** A workbook's XML parts, from `{name: rows}`. A number is a date, as the days that a spreadsheet counts. */
export function workbookParts(sheets, padding = "") {
  const names = Object.keys(sheets);
  const each = (write) => names.map((name, at) => write(at + 1, name)).join("");
  const cell = (value, place) =>
    typeof value === "number"
      ? `<c r="${place}" s="1"><v>${value}</v></c>`
      : `<c r="${place}" t="inlineStr"><is><t>${value}</t></is></c>`;
  const row = (cells, at) => `<row r="${at + 1}">${cells.map((v, x) => cell(v, "ABCDE"[x] + (at + 1))).join("")}</row>`;
  const type = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
  const parts = {
    "xl/workbook.xml": `<workbook><sheets>${each((n, name) => `<sheet name="${name}" r:id="r${n}"/>`)}</sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": `<Relationships><Relationship Id="s" Type="${type}/styles" Target="styles.xml"/>
      ${each((n) => `<Relationship Id="r${n}" Type="${type}/worksheet" Target="${n}.xml"/>`)}</Relationships>`,
    "xl/styles.xml": '<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/></cellXfs></styleSheet>',
  };
  for (const [at, name] of names.entries()) {
    parts[`xl/${at + 1}.xml`] =
      `<worksheet><sheetData>${sheets[name].map(row).join("")}</sheetData>${padding}</worksheet>`;
  }
  return parts;
}

export const zipped = (parts) =>
  zipSync(Object.fromEntries(Object.entries(parts).map(([name, xml]) => [name, strToU8(xml)])), { level: 1 });

export const workbook = (sheets, padding) => zipped(workbookParts(sheets, padding));
