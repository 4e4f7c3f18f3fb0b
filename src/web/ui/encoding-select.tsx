import { Select, type SelectProps } from "@mantine/core";
import type { ReactNode } from "react";

const ENCODINGS = Object.entries({
  "windows-1252": "Western European",
  "windows-1250": "Central European",
  "windows-1251": "Cyrillic",
  "koi8-r": "Cyrillic",
  "windows-1253": "Greek",
  "windows-1254": "Turkish",
  "windows-1255": "Hebrew",
  "windows-1256": "Arabic",
  "windows-1257": "Baltic",
  "windows-1258": "Vietnamese",
  "windows-874": "Thai",
  gbk: "Simplified Chinese",
  gb18030: "Simplified Chinese",
  big5: "Traditional Chinese",
  shift_jis: "Japanese",
  "euc-jp": "Japanese",
  "euc-kr": "Korean",
  "iso-8859-2": "Central European",
  "iso-8859-15": "Western European",
  macintosh: "Western European",
  "utf-16le": "Unicode",
  "utf-16be": "Unicode",
}).map(([value, script]) => ({ value, label: `${script} (${value})` }));

/** Chooses the encoding of a file that is not UTF-8. */
export function EncodingSelect(props: SelectProps): ReactNode {
  return <Select placeholder="UTF-8" searchable data={ENCODINGS} {...props} />;
}
