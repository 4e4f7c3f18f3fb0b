import { useLocalStorage } from "@mantine/hooks";
import type { ReactNode } from "react";
import { useSession } from "../../api/session.tsx";
import SuccessOffer from "./offer.tsx";

export default function OverviewOffer(): ReactNode {
  const key = `marksheet-success-offer-${useSession().project?.id}`;
  const [dismissed, setDismissed] = useLocalStorage({ key, defaultValue: false, getInitialValueInEffect: false });
  return dismissed ? null : <SuccessOffer mt={0} onDismiss={() => setDismissed(true)} />;
}
