import { Group, Select, TextInput } from "@mantine/core";
import { type ReactNode, useState } from "react";
import type { FallbackModel } from "../../../api/checks.ts";
import { listProviders, type ProviderView } from "../../../api/providers.ts";
import { useApi } from "../../api/hooks.ts";

interface ModelPicker {
  /** The first provider's default model, until the user picks another. */
  choice: FallbackModel;
  field: ReactNode;
}

/** Asks for the model that answers where no provider serves an answer's own. */
export function useModelPicker(unserved: readonly string[]): ModelPicker {
  const [picked, onPick] = useState<FallbackModel>({});
  const providers: ProviderView[] = useApi(listProviders, {}, { enabled: unserved.length > 0 }).data?.items ?? [];
  const provider = providers.find(({ id }) => id === picked.providerId) ?? providers[0];
  if (unserved.length === 0 || !provider) return { choice: {}, field: null };
  const model = picked.model ?? provider.defaultModel;
  const field = (
    <Group grow align="flex-end">
      <TextInput
        label="Answer with"
        description={`No provider serves ${unserved.slice(0, 3).join(" or ")}.`}
        placeholder={provider.defaultModel}
        value={model}
        onChange={(event) => onPick({ providerId: provider.id, model: event.currentTarget.value })}
      />
      {providers.length > 1 && (
        <Select
          label="Provider"
          data={providers.map(({ id, name }) => ({ value: id, label: name }))}
          value={provider.id}
          onChange={(providerId) => providerId && onPick({ providerId })}
        />
      )}
    </Group>
  );
  return { choice: { providerId: provider.id, model: model.trim() || undefined }, field };
}
