import { Badge, Tooltip } from "@mantine/core";
import { IconAlertTriangle, IconCheck, IconClock, IconInfoCircle, IconMinus, IconX } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { useSettings } from "../api/settings.ts";
import { DASH, formatNumber } from "./format.ts";
import classes from "./ui.module.css";

const TONES = {
  good: { color: "teal", icon: IconCheck },
  warning: { color: "yellow", icon: IconAlertTriangle },
  bad: { color: "red", icon: IconX },
  info: { color: "indigo", icon: IconInfoCircle },
  pending: { color: "gray", icon: IconClock },
  neutral: { color: "gray", icon: IconMinus },
};
export type Tone = keyof typeof TONES;

/** A status in words, with an icon and a colour. */
export function StatusBadge({ tone, children }: { tone: Tone; children: ReactNode }): ReactNode {
  const { color, icon: Icon } = TONES[tone];
  return (
    <Badge component="span" color={color} className={classes.badge} leftSection={<Icon size={12} stroke={2.4} />}>
      {children}
    </Badge>
  );
}

/** Stands where there is no value, and says why and how to get one. */
export function Dash({ why }: { why: string }): ReactNode {
  return (
    <Tooltip label={why}>
      <button type="button" className={classes.dash} aria-label={`No value. ${why}`}>
        {DASH}
      </button>
    </Tooltip>
  );
}

const GOOD_FROM = 80;

/** A score of 0–100. It is low below the project's review threshold. */
export function ScoreBadge({ score, why = "Not scored." }: { score: number | null; why?: string }): ReactNode {
  const { reviewThreshold } = useSettings();
  if (score === null) return <Dash why={why} />;
  const tone = score < reviewThreshold ? "bad" : score < GOOD_FROM ? "warning" : "good";
  return <StatusBadge tone={tone}>{formatNumber(score)}</StatusBadge>;
}
