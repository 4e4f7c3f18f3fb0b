import type { ReactNode } from "react";
import { getCost } from "../../../api/cost.ts";
import { useApi } from "../../api/hooks.ts";
import { Loaded } from "../../ui/states.tsx";
import { JudgesCostSection } from "./judges-cost.tsx";

export default function BudgetPanel({ days }: { days: number }): ReactNode {
  return (
    <Loaded query={useApi(getCost, { query: { days } })}>
      {({ judges }) => judges.items.length > 0 && <JudgesCostSection judges={judges} />}
    </Loaded>
  );
}
