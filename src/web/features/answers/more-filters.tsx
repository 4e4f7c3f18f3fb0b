import { Button } from "@mantine/core";
import { IconAdjustmentsHorizontal } from "@tabler/icons-react";
import { type ComponentProps, type ReactNode, useState } from "react";
import { answerFilterQuery } from "../../../api/answers.ts";
import { getFilters } from "../../../api/overview.ts";
import { useApi } from "../../api/hooks.ts";
import { FilterSelect } from "../../ui/filter-bar.tsx";
import { useUrlQuery } from "../../ui/url.ts";

export type FurtherFilter = readonly [
  name: keyof typeof answerFilterQuery.shape,
  label: string,
  options: ComponentProps<typeof FilterSelect>["options"],
];

/** The list's `own` filters and those by what was used. Each is shown once it is set, or on request. */
export function MoreFilters({ own = [] }: { own?: readonly FurtherFilter[] }): ReactNode {
  const [filters, setQuery] = useUrlQuery(answerFilterQuery);
  const [all, setAll] = useState(false);
  const seen = useApi(getFilters).data;
  const further: FurtherFilter[] = [
    ...own,
    ["tool", "Tool", seen?.tools],
    ["model", "Model", seen?.models],
    ["prompt", "Prompt", seen?.prompts],
    ["skill", "Skill", seen?.skills],
    ["channel", "Channel", seen?.channels],
  ];
  return (
    <>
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
    </>
  );
}
