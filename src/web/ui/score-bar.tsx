import { Group } from "@mantine/core";
import type { ReactNode } from "react";
import { Dash } from "./badges.tsx";
import { formatScore } from "./format.ts";
import classes from "./ui.module.css";

/** A mean of 0–100 with a bar, for comparing the rows of a table. */
export function ScoreBar({ score, why }: { score: number | null; why: string }): ReactNode {
  if (score === null) return <Dash why={why} />;
  return (
    <Group gap={8} wrap="nowrap" justify="flex-end">
      <span className={classes.bar}>
        <span style={{ width: `${score}%` }} />
      </span>
      <span className={classes.barValue}>{formatScore(score)}</span>
    </Group>
  );
}
