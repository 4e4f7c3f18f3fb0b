import { Accordion, Code, ScrollArea, Stack, Text, UnstyledButton } from "@mantine/core";
import type { ReactNode } from "react";
import { getQueryTables } from "../../../api/query.ts";
import { useApi } from "../../api/hooks.ts";
import { Section } from "../../ui/section.tsx";
import { Loaded } from "../../ui/states.tsx";

export function ColumnHelp({ onPick }: { onPick: (name: string) => void }): ReactNode {
  return (
    <Section title="Columns" description="Click one to insert it.">
      <Loaded query={useApi(getQueryTables)}>
        {({ tables }) => (
          <Accordion
            defaultValue={tables[0]?.name}
            order={3}
            styles={{ control: { paddingInline: 0 }, content: { padding: 0 } }}
          >
            {tables.map(({ name, alias, columns }) => (
              <Accordion.Item key={name} value={name}>
                <Accordion.Control>
                  <Text ff="monospace" size="sm" span>
                    {alias ?? name}
                  </Text>
                </Accordion.Control>
                <Accordion.Panel>
                  <ScrollArea.Autosize mah={420} type="auto" offsetScrollbars>
                    <Stack gap={6} pb="xs">
                      {columns.map((column) => (
                        <UnstyledButton
                          key={column.name}
                          onClick={() => onPick(/^\w+$/.test(column.name) ? column.name : `"${column.name}"`)}
                        >
                          <Code>{column.name}</Code>
                          <Text size="xs" c="dimmed" span display="block">
                            {column.description}
                          </Text>
                        </UnstyledButton>
                      ))}
                    </Stack>
                  </ScrollArea.Autosize>
                </Accordion.Panel>
              </Accordion.Item>
            ))}
          </Accordion>
        )}
      </Loaded>
    </Section>
  );
}
