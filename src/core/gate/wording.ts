import type { CheckStatus, Method, Verdict } from "./types.ts";

interface Told {
  status: CheckStatus;
  method: Method;
  verdict: Verdict | null;
  pairs: number;
  difference: number | null;
  margin: number;
  error: string | null;
}

const signed = (value: number): string => `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(1)}`;

/** A check's conclusion, as the page and the command say it. */
export function conclusionOf({ status, method, verdict, pairs, difference, margin, error }: Told): string {
  if (status === "running") return "The check is running.";
  if (status === "cancelled") return "The check was cancelled, and counts as none.";
  if (!verdict) return error ?? "The check failed, and counts as none.";
  const figures = `${signed(difference ?? 0)} points over ${pairs} ${pairs === 1 ? "pair" : "pairs"}`;
  const rough = method === "quick" ? " A quick check is rough." : "";
  switch (verdict) {
    case "better":
    case "worse":
      return `The new version is ${verdict} than the default: ${figures}.${rough}`;
    case "no_worse": {
      const meaning = method === "quick" ? "its mean is within 5 points" : `it is not ${margin} or more points worse`;
      return `The new version is no worse, which means that ${meaning}: ${figures}.${rough}`;
    }
    case "inconclusive":
      return `The check is inconclusive${pairs > 0 ? `: ${figures}` : ""}. It can go on with new conversations.`;
    case "cannot_tell":
      return "The agent had fewer than 3 answers, so the check cannot tell. Until it has 3, the version can be set unchecked.";
  }
}
