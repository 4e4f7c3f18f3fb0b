import { Button, CloseButton, Group, NativeSelect, Slider, Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";

interface Scale<Kind extends string> {
  kinds: readonly [Kind, Kind];
  max: number;
  step: number;
  unit: string;
  usual: number;
}

export const QUALITY: Scale<"minimum" | "average"> = {
  kinds: ["minimum", "average"],
  max: 5,
  step: 0.1,
  unit: "",
  usual: 4,
};
export const PERFORMANCE: Scale<"max" | "average"> = {
  kinds: ["max", "average"],
  max: 100,
  step: 1,
  unit: "%",
  usual: 20,
};

interface Props<Kind extends string> {
  /** Whose thresholds they are, for the controls' names. */
  owner: string;
  scale: Scale<Kind>;
  value: Partial<Record<Kind, number>>;
  onChange: (value: Partial<Record<Kind, number>>) => void;
  /** The last threshold cannot be removed. */
  required?: boolean;
  disabled?: boolean;
}

/** Up to two thresholds, each with its kind and a slider. */
export function ThresholdFields<Kind extends string>(props: Props<Kind>): ReactNode {
  const { owner, scale, value, onChange, required, disabled } = props;
  const used = scale.kinds.filter((kind) => value[kind] !== undefined);
  const free = scale.kinds.find((kind) => value[kind] === undefined);
  const set = (changes: Record<string, number | undefined>): void => onChange({ ...value, ...changes });
  const rows = used.map((kind, key) => ({ kind, key }));
  return (
    <Stack gap={6}>
      {rows.map(({ kind, key }) => (
        <Group key={key} gap="xs" wrap="nowrap">
          <NativeSelect
            size="xs"
            w={104}
            aria-label={`Kind of ${owner} threshold ${key + 1}`}
            data={scale.kinds.filter((each) => each === kind || each === free)}
            value={kind}
            onChange={(event) => set({ [kind]: undefined, [event.currentTarget.value]: value[kind] })}
          />
          <Slider
            flex={1}
            size="sm"
            label={null}
            thumbLabel={`${owner} ${kind}`}
            max={scale.max}
            step={scale.step}
            disabled={disabled}
            value={value[kind]}
            onChange={(chosen) => set({ [kind]: chosen })}
          />
          <Text w={38} ta="right" fw={550}>
            {value[kind]}
            {scale.unit}
          </Text>
          <CloseButton
            size="sm"
            aria-label={`Remove ${owner} ${kind}`}
            style={{ visibility: required && used.length === 1 ? "hidden" : undefined }}
            onClick={() => set({ [kind]: undefined })}
          />
        </Group>
      ))}
      {free && (
        <div>
          <Button variant="subtle" size="compact-xs" onClick={() => set({ [free]: scale.usual })}>
            {used.length === 0 ? "Give it its own threshold" : "Add a second threshold"}
          </Button>
        </div>
      )}
    </Stack>
  );
}
