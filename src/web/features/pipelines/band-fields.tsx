import { Group, SegmentedControl, Table, Text } from "@mantine/core";
import type { ReactNode } from "react";
import type { Bands } from "../../../core/pipelines/status.ts";
import { NumberField } from "./number-field.tsx";

type BandKey = Exclude<keyof Bands, "gapsBy" | "qualityMarginPercent">;

const ROWS: Record<BandKey, { label: string; relation: string; max?: number }> = {
  score: { label: "Monitor’s scores and context (0–1)", relation: "at or below", max: 1 },
  hallucinationRate: { label: "Hallucination rate (%)", relation: "from", max: 100 },
  safety: { label: "Guardrail pass rate (%)", relation: "below", max: 100 },
  knowledgeGaps: { label: "Knowledge gaps", relation: "above" },
  knowledgeGapRate: { label: "Knowledge gaps (%)", relation: "above", max: 100 },
};

function Boundary({ relation, children }: { relation: string; children: ReactNode }): ReactNode {
  return (
    <Group gap="xs" wrap="nowrap">
      <Text size="xs" c="dimmed" w={72}>
        {relation}
      </Text>
      {children}
    </Group>
  );
}

export function BandFields({ bands, onChange }: { bands: Bands; onChange: (bands: Bands) => void }): ReactNode {
  const shown: BandKey[] = [
    "score",
    "hallucinationRate",
    "safety",
    bands.gapsBy === "rate" ? "knowledgeGapRate" : "knowledgeGaps",
  ];
  return (
    <>
      <Table aria-label="Bands" withRowBorders={false} horizontalSpacing={0} verticalSpacing={4} layout="fixed">
        <Table.Thead>
          <Table.Tr>
            <Table.Th w="42%">Metric</Table.Th>
            <Table.Th>Warning</Table.Th>
            <Table.Th>Critical</Table.Th>
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          <Table.Tr>
            <Table.Td>Quality (% above the flag threshold)</Table.Td>
            <Table.Td>
              <Boundary relation="up to">
                <NumberField
                  aria-label="Quality: warning margin"
                  size="xs"
                  w={72}
                  max={400}
                  value={bands.qualityMarginPercent}
                  onChange={(qualityMarginPercent) => onChange({ ...bands, qualityMarginPercent })}
                />
              </Boundary>
            </Table.Td>
            <Table.Td c="dimmed" fz="xs">
              at or below the flag threshold
            </Table.Td>
          </Table.Tr>
          {shown.map((key) => (
            <Table.Tr key={key}>
              <Table.Td>{ROWS[key].label}</Table.Td>
              {(["warning", "critical"] as const).map((level) => (
                <Table.Td key={level}>
                  <Boundary relation={ROWS[key].relation}>
                    <NumberField
                      aria-label={`${ROWS[key].label}: ${level}`}
                      size="xs"
                      w={72}
                      max={ROWS[key].max}
                      value={bands[key][level]}
                      onChange={(value) => onChange({ ...bands, [key]: { ...bands[key], [level]: value } })}
                    />
                  </Boundary>
                </Table.Td>
              ))}
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
      <Group gap="xs" mt="sm">
        <Text>Band knowledge gaps by</Text>
        <SegmentedControl
          aria-label="Band knowledge gaps by"
          size="xs"
          data={[
            { value: "count", label: "Count" },
            { value: "rate", label: "Rate, for busy agents" },
          ]}
          value={bands.gapsBy}
          onChange={(gapsBy) => onChange({ ...bands, gapsBy: gapsBy === "rate" ? "rate" : "count" })}
        />
      </Group>
    </>
  );
}
