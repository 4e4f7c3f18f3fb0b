import { Alert, Text } from "@mantine/core";
import { IconAlertTriangle } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { listProviders } from "../../../api/providers.ts";
import { useApi } from "../../api/hooks.ts";
import { useSession } from "../../api/session.tsx";
import { AppLink } from "../../ui/link.tsx";

export function ProviderNotice(): ReactNode {
  const providers = useApi(listProviders, {}, { enabled: useSession().can("manage") }).data?.items;
  if (providers?.length !== 0) return null;
  return (
    <Alert color="yellow" icon={<IconAlertTriangle size={18} />}>
      <Text>
        An evaluator needs a model, and this project has none.{" "}
        <AppLink to="/settings/providers">Add a provider</AppLink> first.
      </Text>
    </Alert>
  );
}
