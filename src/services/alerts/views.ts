import type { Alert, AlertCause, AlertEvent, Check, Delivery, Destination } from "../../api/alerts.ts";
import type { Assessment } from "../../core/alerts/assess.ts";
import type { Definition } from "../../core/alerts/rule.ts";
import { describeCheck, describeRule } from "../../core/alerts/wording.ts";
import { isoTime } from "../../core/days.ts";
import type { AlertEventRow, AlertRow, DeliveryRow, DestinationRow } from "../../store/schema/alerts.ts";

export const definitionOf = (row: AlertRow): Definition => JSON.parse(row.definition) as Definition;
export const destinationIdsOf = (row: AlertRow): string[] => JSON.parse(row.destinationIds) as string[];
export const isMuted = (row: AlertRow, now: number): boolean => (row.mutedUntil ?? 0) > now;

export function checkView(rule: Definition, assessment: Assessment, at: number): Check {
  const { outcome, value, samples, expected, limit } = assessment;
  return { at: isoTime(at), outcome, value, samples, expected, limit, message: describeCheck(rule, assessment) };
}

export function destinationView({ id, kind, name, maskedUrl, createdAt }: DestinationRow): Destination {
  return { id, kind, name, url: maskedUrl, createdAt: isoTime(createdAt) };
}

export function alertView(row: AlertRow, destinations: readonly Destination[], now: number): Alert {
  const definition = definitionOf(row);
  return {
    id: row.id,
    name: row.name,
    ...definition,
    description: describeRule(definition),
    enabled: row.enabled === 1,
    mutedUntil: isMuted(row, now) ? isoTime(row.mutedUntil ?? now) : null,
    destinations: destinationIdsOf(row).flatMap((id) => destinations.find((each) => each.id === id) ?? []),
    state: row.state,
    since: isoTime(row.since),
    lastCheck: JSON.parse(row.lastCheck ?? "null") as Check | null,
    nextCheckAt: row.enabled ? isoTime(row.dueAt) : null,
    createdAt: isoTime(row.createdAt),
  };
}

export function eventView({ id, state, muted, finding, cause }: AlertEventRow): AlertEvent {
  return {
    id,
    state,
    ...(JSON.parse(finding) as Check),
    muted: muted === 1,
    cause: JSON.parse(cause ?? "null") as AlertCause | null,
  };
}

export function deliveryView(row: DeliveryRow): Delivery {
  const { key: _key, projectKey: _projectKey, body: _body, createdAt, nextAttemptAt, ...shown } = row;
  return {
    ...shown,
    nextAttemptAt: nextAttemptAt === null ? null : isoTime(nextAttemptAt),
    createdAt: isoTime(createdAt),
  };
}
