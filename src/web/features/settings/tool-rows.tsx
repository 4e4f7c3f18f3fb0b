import { Autocomplete, Button, CloseButton, Group, Input, Stack } from "@mantine/core";
import type { ReactNode } from "react";
import { getFilters } from "../../../api/overview.ts";
import { useApi } from "../../api/hooks.ts";

interface ToolRowsProps<Row> {
  noun: string;
  label: string;
  description: string;
  rows: Row[];
  blank: Row;
  onChange: (rows: Row[]) => void;
  /** A row's fields after the tool's name. */
  children: (row: Row, change: (fields: Partial<Row>) => void) => ReactNode;
}

/** A list of settings, each for the tools that its first field names. */
export function ToolRows<Row extends { tool: string }>(props: ToolRowsProps<Row>): ReactNode {
  const { noun, label, description, rows, blank, onChange, children } = props;
  const tools = useApi(getFilters).data?.tools;
  return (
    <Stack gap={6} role="group" aria-label={label}>
      <div>
        <Input.Label labelElement="div">{label}</Input.Label>
        <Input.Description>{description}</Input.Description>
      </div>
      {rows.map((row, index) => {
        const change = (fields: Partial<Row>): void => onChange(rows.with(index, { ...row, ...fields }));
        return (
          <Group key={index} gap="xs" wrap="nowrap">
            <Autocomplete
              aria-label="Tool"
              placeholder="Tool"
              flex={1}
              required
              data={tools}
              limit={50}
              value={row.tool}
              onChange={(tool) => change({ ...row, tool })}
            />
            {children(row, change)}
            <CloseButton aria-label={`Remove this ${noun}`} onClick={() => onChange(rows.toSpliced(index, 1))} />
          </Group>
        );
      })}
      <Button
        variant="default"
        size="xs"
        style={{ alignSelf: "flex-start" }}
        onClick={() => onChange([...rows, blank])}
      >
        Add a {noun}
      </Button>
    </Stack>
  );
}
