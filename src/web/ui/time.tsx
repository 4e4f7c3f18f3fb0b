import type { ReactNode } from "react";
import { useSettings } from "../api/settings.ts";
import { DASH, formatTime } from "./format.ts";

/** A time of the API, in the project's zone. */
export function Time({ value }: { value: string | null | undefined }): ReactNode {
  const { timeZone } = useSettings();
  if (!value) return DASH;
  return (
    <time dateTime={value} title={`Shown in ${timeZone}: ${value}`} style={{ whiteSpace: "nowrap" }}>
      {formatTime(value, timeZone)}
    </time>
  );
}
