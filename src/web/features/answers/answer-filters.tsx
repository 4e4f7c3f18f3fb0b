import { Button, Checkbox, TextInput } from "@mantine/core";
import { useDebouncedCallback } from "@mantine/hooks";
import { IconSearch } from "@tabler/icons-react";
import { type ReactNode, useEffect, useRef } from "react";
import { answerFilterQuery } from "../../../api/answers.ts";
import { FilterBar } from "../../ui/filter-bar.tsx";
import { optionsOf, RATING_LABELS, RULE_LABELS, SIGNAL_LABELS } from "../../ui/labels.ts";
import { useUrlQuery } from "../../ui/url.ts";
import { MetricFilter } from "./metric-filter.tsx";
import { type FurtherFilter, MoreFilters } from "./more-filters.tsx";

const TYPING_PAUSE_MS = 300;
const OWN_FILTERS: FurtherFilter[] = [
  ["failedRule", "Failed rule", optionsOf(RULE_LABELS).map(({ value, label }) => ({ value, label: `${label} < 100` }))],
  ["signal", "Signal", optionsOf(SIGNAL_LABELS)],
  ["rating", "Rating", optionsOf(RATING_LABELS)],
  ["judged", "Evaluators", optionsOf({ true: "Judged", false: "Not judged" })],
  ["handoff", "Handoff", optionsOf({ true: "Handed off", false: "Not handed off" })],
  ["rule", "Rule that applies", optionsOf(RULE_LABELS)],
];

function Search({ value = "", onChange }: { value?: string; onChange: (text: string) => void }): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  const search = useDebouncedCallback(onChange, TYPING_PAUSE_MS);
  useEffect(() => {
    // The URL lags behind the typing, so it only fills a field that is not being typed in.
    if (input.current && input.current !== document.activeElement) input.current.value = value;
  }, [value]);
  return (
    <TextInput
      ref={input}
      type="search"
      aria-label="Search"
      placeholder="Search questions and answers"
      size="xs"
      w={240}
      maxLength={200}
      leftSection={<IconSearch size={14} />}
      onChange={(event) => search(event.currentTarget.value)}
    />
  );
}

export function AnswerFilters({ onClear }: { onClear?: () => void }): ReactNode {
  const [filters, setQuery] = useUrlQuery(answerFilterQuery);
  return (
    <FilterBar defaultDays={null} hidePersonal>
      <Search value={filters.q} onChange={(q) => setQuery({ q }, { replace: true })} />
      <MetricFilter />
      <Checkbox
        label="Low scores only"
        size="xs"
        mx={6}
        checked={filters.low ?? false}
        onChange={(event) => setQuery({ low: event.currentTarget.checked || undefined })}
      />
      <MoreFilters own={OWN_FILTERS} />
      {onClear && (
        <Button variant="subtle" size="xs" onClick={onClear}>
          Clear all
        </Button>
      )}
    </FilterBar>
  );
}
