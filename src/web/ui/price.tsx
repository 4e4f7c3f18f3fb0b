import type { ReactNode } from "react";
import type { Price } from "../../api/cost.ts";
import { useSession } from "../api/session.tsx";
import { formatDollars } from "./format.ts";
import { AppLink } from "./link.tsx";
import { Key } from "./page-header.tsx";

export function SetPriceLink({ model }: { model: string }): ReactNode {
  if (!useSession().can("manage")) return null;
  return (
    <AppLink to="/settings/prices" query={{ model }} inherit underline="always" aria-label={`Set its price: ${model}`}>
      Set its price
    </AppLink>
  );
}

export function NoPrice({ model }: { model: string }): ReactNode {
  return (
    <>
      Not known, since {model} has no price. <SetPriceLink model={model} />
    </>
  );
}

/** The sentence that follows an estimate's tokens. */
export function RunPrice({ dollars, unpricedModel }: Price): ReactNode {
  if (unpricedModel !== null) {
    return (
      <>
        The cost is not known, since {unpricedModel} has no price. <SetPriceLink model={unpricedModel} />
      </>
    );
  }
  if (dollars === null) return "The cost is not known until a provider and its model are chosen.";
  return (
    <>
      That costs about <Key>{formatDollars(dollars)}</Key>.
    </>
  );
}
