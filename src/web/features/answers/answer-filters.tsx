import { Button, Checkbox, TextInput } from "@mantine/core";
import { useDebouncedCallback } from "@mantine/hooks";
import { IconAdjustmentsHorizontal, IconSearch } from "@tabler/icons-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { answerFilterQuery } from "../../../api/answers.ts";
import { getFilters } from "../../../api/overview.ts";
import { useApi } from "../../api/hooks.ts";
import { FilterBar, FilterSelect } from "../../ui/filter-bar.tsx";
import { optionsOf, RATING_LABELS, RULE_LABELS, SIGNAL_LABELS } from "../../ui/labels.ts";
import { useUrlQuery } from "../../ui/url.ts";

const TYPING_PAUSE_MS = 300;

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
  const [all, setAll] = useState(false);
  const seen = useApi(getFilters).data;
  const further = [
    [
      "failedRule",
      "Failed rule",
      optionsOf(RULE_LABELS).map(({ value, label }) => ({ value, label: `${label} < 100` })),
    ],
    ["signal", "Signal", optionsOf(SIGNAL_LABELS)],
    ["rating", "Rating", optionsOf(RATING_LABELS)],
    ["judged", "Evaluators", optionsOf({ true: "Judged", false: "Not judged" })],
    ["handoff", "Handoff", optionsOf({ true: "Handed off", false: "Not handed off" })],
    ["rule", "Rule that applies", optionsOf(RULE_LABELS)],
    ["tool", "Tool", seen?.tools],
    ["model", "Model", seen?.models],
    ["prompt", "Prompt", seen?.prompts],
    ["skill", "Skill", seen?.skills],
    ["channel", "Channel", seen?.channels],
  ] as const;
  return (
    <FilterBar defaultDays={null} hidePersonal>
      <Search value={filters.q} onChange={(q) => setQuery({ q }, { replace: true })} />
      <Checkbox
        label="Low scores only"
        size="xs"
        mx={6}
        checked={filters.low ?? false}
        onChange={(event) => setQuery({ low: event.currentTarget.checked || undefined })}
      />
      <Button
        variant="default"
        size="xs"
        fw={400}
        aria-expanded={all}
        leftSection={<IconAdjustmentsHorizontal size={14} />}
        onClick={() => setAll(!all)}
      >
        {all ? "Fewer filters" : "More filters"}
      </Button>
      {further
        .filter(([name]) => all || filters[name] !== undefined)
        .map(([name, label, options]) => (
          <FilterSelect
            key={name}
            label={label}
            options={options}
            value={filters[name]?.toString()}
            onChange={(value) => setQuery({ [name]: value })}
          />
        ))}
      {onClear && (
        <Button variant="subtle" size="xs" onClick={onClear}>
          Clear all
        </Button>
      )}
    </FilterBar>
  );
}
