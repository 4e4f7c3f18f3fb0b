import type { ReactNode } from "react";
import { SUCCESS } from "../../../core/success/metric.ts";
import type { SlotProps } from "../../feature.ts";
import SuccessAgreement from "./agreement.tsx";

export default function MetricPanel({ metric }: SlotProps["metric"]): ReactNode {
  return metric.id === SUCCESS.id && <SuccessAgreement />;
}
