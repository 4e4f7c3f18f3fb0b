import { CatchBoundary } from "@tanstack/react-router";
import { createContext, type ReactNode, Suspense, use } from "react";
import { useSession } from "../api/session.tsx";
import type { SlotEntry, SlotProps, WebFeature } from "../feature.ts";
import { ErrorState } from "./states.tsx";

const DEFAULT_ORDER = 50;

/** All registered features. A context, since importing them from a feature's page would be a cycle. */
export const FeaturesContext = createContext<WebFeature[]>([]);

/** Shows what features have registered for a named place. A fault in one leaves the rest of the page standing. */
export function Slot<Name extends keyof SlotProps>({ name, props }: { name: Name; props: SlotProps[Name] }): ReactNode {
  const { can } = useSession();
  return use(FeaturesContext)
    .flatMap((feature) => (feature.slots?.[name] ?? []) as SlotEntry<SlotProps[Name]>[])
    .map((entry, key) => ({ ...entry, key }))
    .filter(({ permission }) => can(permission))
    .sort((a, b) => (a.order ?? DEFAULT_ORDER) - (b.order ?? DEFAULT_ORDER))
    .map(({ component: Component, key }) => (
      <CatchBoundary key={key} getResetKey={() => name} errorComponent={ErrorState}>
        <Suspense>
          <Component {...props} />
        </Suspense>
      </CatchBoundary>
    ));
}

/** Whether a page exists that the user may open, for a link from one feature to another. */
export function useCanOpen(path: string): boolean {
  const { can } = useSession();
  return use(FeaturesContext).some(({ pages }) => pages?.some((page) => page.path === path && can(page.permission)));
}
