import { Checkbox, Select, SimpleGrid, TextInput } from "@mantine/core";
import type { ReactNode } from "react";
import { EncodingSelect } from "../../ui/encoding-select.tsx";
import type { UploadOptions } from "./use-uploads.ts";

export type TableChoices = Pick<UploadOptions, "map" | "dateOrder" | "timeZone" | "encoding" | "score" | "onlyScores">;

const DATE_ORDERS = [
  { value: "dmy", label: "Day first (dmy)" },
  { value: "mdy", label: "Month first (mdy)" },
];
const TIME_ZONES = Intl.supportedValuesOf("timeZone");

/** Each field names its flag, since that is what a rejection asks for. */
export function TableFields(props: { value: TableChoices; onChange: (value: TableChoices) => void }): ReactNode {
  const { value, onChange } = props;
  return (
    <SimpleGrid cols={2} mt="md">
      <EncodingSelect
        label="Encoding"
        description="For text that is not UTF-8 (--encoding)."
        value={value.encoding ?? null}
        onChange={(encoding) => onChange({ ...value, encoding: encoding ?? undefined })}
      />
      <TextInput
        label="A table's columns"
        description="Where their names are not the usual ones (--map)."
        placeholder="question=Frage,answer=Antwort"
        value={value.map ?? ""}
        onChange={(event) => onChange({ ...value, map: event.currentTarget.value })}
      />
      <Select
        label="Date order"
        description="For 01/02 (--date-order)."
        placeholder="As the file shows"
        data={DATE_ORDERS}
        value={value.dateOrder ?? null}
        onChange={(order) => onChange({ ...value, dateOrder: order === "dmy" || order === "mdy" ? order : undefined })}
      />
      <Select
        label="Time zone"
        description="For times that have none."
        placeholder="UTC"
        searchable
        data={TIME_ZONES}
        value={value.timeZone ?? null}
        onChange={(zone) => onChange({ ...value, timeZone: zone ?? undefined })}
      />
      <TextInput
        label="Scores"
        description="Fields or columns to keep as metrics (--score)."
        placeholder="outcome=result.passed,csat=survey.stars"
        value={value.score ?? ""}
        onChange={(event) => onChange({ ...value, score: event.currentTarget.value })}
      />
      <Checkbox
        mt="lg"
        label="Only scores"
        description="A table has ids and scores, among other text (--only-scores)."
        checked={value.onlyScores ?? false}
        onChange={(event) => onChange({ ...value, onlyScores: event.currentTarget.checked || undefined })}
      />
    </SimpleGrid>
  );
}
