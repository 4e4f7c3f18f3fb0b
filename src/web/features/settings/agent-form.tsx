import {
  Autocomplete,
  Button,
  CloseButton,
  Fieldset,
  Group,
  Input,
  NativeSelect,
  Radio,
  Stack,
  Textarea,
  TextInput,
} from "@mantine/core";
import { type FormEvent, type ReactNode, useState } from "react";
import { type Agent, type AgentSettings, putAgent } from "../../../api/agents.ts";
import { getFilters } from "../../../api/overview.ts";
import { messageOf } from "../../../core/errors.ts";
import { SQL_DIALECTS, type SqlDialect } from "../../../core/rules/types.ts";
import { useEdit } from "../../api/edits.ts";
import { useApi } from "../../api/hooks.ts";
import { useSession } from "../../api/session.tsx";
import { optionsOf } from "../../ui/labels.ts";

const FORMATS = {
  text: ["Text", "Not empty, with no leaked tool-call markup or reasoning tags."],
  cited: ["Cited", "Text with [n] marks or links. Evidence is scored too."],
  structured: ["Structured", "JSON with a summary. Evidence is scored too."],
  schema: ["JSON Schema", "JSON that fits a schema of your own."],
};
type Format = keyof typeof FORMATS;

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

function ToolRows<Row extends { tool: string }>(props: ToolRowsProps<Row>): ReactNode {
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

export function AgentForm({ agent }: { agent: Agent }): ReactNode {
  const editable = useSession().can("manage");
  const saved = agent.answerFormat;
  const [format, setFormat] = useState<Format>(typeof saved === "string" ? saved : "schema");
  const [schema, setSchema] = useState(typeof saved === "string" ? "" : JSON.stringify(saved, null, 2));
  const [schemaFault, setSchemaFault] = useState<string>();
  const [sqlDialect, setSqlDialect] = useState(agent.sqlDialect);
  const [queryTools, setQueryTools] = useState(agent.queryTools);
  const [handoffTools, setHandoffTools] = useState(agent.handoffTools);
  const save = useEdit(putAgent, agent, { success: "Saved. It applies to answers from now on." });

  const submit = (event: FormEvent): void => {
    event.preventDefault();
    try {
      const answerFormat: AgentSettings["answerFormat"] = format === "schema" ? JSON.parse(schema) : format;
      setSchemaFault(undefined);
      save.mutate({ params: { name: agent.name }, body: { answerFormat, sqlDialect, queryTools, handoffTools } });
    } catch (error) {
      setSchemaFault(`This is not JSON: ${messageOf(error)}`);
    }
  };

  return (
    <form onSubmit={submit}>
      <Fieldset variant="unstyled" disabled={!editable}>
        <Stack gap="lg">
          <Radio.Group label="Answer format" value={format} onChange={(value) => setFormat(value as Format)}>
            <Stack gap="xs" mt={6}>
              {Object.entries(FORMATS).map(([value, [label, description]]) => (
                <Radio key={value} value={value} label={label} description={description} />
              ))}
            </Stack>
          </Radio.Group>
          {format === "schema" && (
            <Textarea
              label="Schema"
              placeholder='{"type": "object", "required": ["summary"]}'
              rows={8}
              resize="vertical"
              spellCheck={false}
              styles={{ input: { fontFamily: "var(--mantine-font-family-monospace)" } }}
              value={schema}
              onChange={(event) => setSchema(event.currentTarget.value)}
              error={schemaFault}
            />
          )}
          <NativeSelect
            label="SQL dialect"
            description="Naming it makes query validity stricter."
            maw={300}
            data={[{ value: "", label: "Any" }, ...SQL_DIALECTS]}
            value={sqlDialect ?? ""}
            onChange={(event) => setSqlDialect((event.currentTarget.value as SqlDialect | "") || null)}
          />
          <ToolRows
            noun="query tool"
            label="Query tools"
            description="Tools that run SQL or PromQL. Those with a telling name, such as run_sql, are found without this."
            rows={queryTools}
            blank={{ tool: "", language: "sql" }}
            onChange={setQueryTools}
          >
            {(row, change) => (
              <>
                <TextInput
                  aria-label="Argument that holds the query"
                  placeholder="Argument (optional)"
                  value={row.argument ?? ""}
                  onChange={(event) => change({ argument: event.currentTarget.value || undefined })}
                />
                <NativeSelect
                  aria-label="Language"
                  data={optionsOf({ sql: "SQL", promql: "PromQL" })}
                  value={row.language}
                  onChange={(event) => change({ language: event.currentTarget.value as typeof row.language })}
                />
              </>
            )}
          </ToolRows>
          <ToolRows
            noun="handoff tool"
            label="Handoff tools"
            description="Tools that pass the conversation on; * stands for any text. transfer_to_* is found without this."
            rows={handoffTools}
            blank={{ tool: "", to: "person" }}
            onChange={setHandoffTools}
          >
            {(row, change) => (
              <NativeSelect
                aria-label="Hands over to"
                data={optionsOf({ person: "To a person", agent: "To another agent" })}
                value={row.to}
                onChange={(event) => change({ to: event.currentTarget.value as typeof row.to })}
              />
            )}
          </ToolRows>
          {editable && (
            <Button type="submit" loading={save.isPending} style={{ alignSelf: "flex-start" }}>
              Save
            </Button>
          )}
        </Stack>
      </Fieldset>
    </form>
  );
}
