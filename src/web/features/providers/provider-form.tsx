import { Alert, Button, Group, NumberInput, Select, Stack, TextInput } from "@mantine/core";
import { IconAlertTriangle, IconCheck } from "@tabler/icons-react";
import { type ChangeEvent, type FormEvent, type ReactNode, useState } from "react";
import {
  createProvider,
  MAX_CONCURRENCY,
  MAX_TIMEOUT_SECONDS,
  type ProviderView,
  patchProvider,
  testNewProvider,
} from "../../../api/providers.ts";
import {
  DEFAULT_BASE_URLS,
  DEFAULT_CONCURRENCY,
  DEFAULT_TIMEOUT_SECONDS,
  PROVIDER_KINDS,
  type ProviderKind,
} from "../../../core/judging/providers.ts";
import { useEdit } from "../../api/edits.ts";
import { useApiMutation } from "../../api/hooks.ts";
import { formatDuration } from "../../ui/format.ts";
import { KIND_LABELS } from "./labels.ts";

export function ProviderForm({ provider, done }: { provider?: ProviderView; done: () => void }): ReactNode {
  const [fields, setFields] = useState({
    name: provider?.name ?? "",
    kind: provider?.kind ?? ("openai-compatible" as ProviderKind),
    baseUrl: provider?.baseUrl ?? DEFAULT_BASE_URLS["openai-compatible"],
    apiKey: "",
    defaultModel: provider?.defaultModel ?? "",
    concurrency: (provider?.concurrency ?? DEFAULT_CONCURRENCY) as number | string,
    timeoutSeconds: (provider?.timeoutSeconds ?? DEFAULT_TIMEOUT_SECONDS) as number | string,
  });
  const options = { quiet: true, success: "The provider is saved.", onSuccess: done };
  const create = useApiMutation(createProvider, options);
  const change = useEdit(patchProvider, provider, options);
  const test = useApiMutation(testNewProvider, { quiet: true });
  const set = (changes: Partial<typeof fields>): void => {
    setFields({ ...fields, ...changes });
    for (const mutation of [create, change, test]) mutation.reset();
  };
  const text = (key: "name" | "baseUrl" | "apiKey" | "defaultModel"): object => ({
    value: fields[key],
    onChange: (event: ChangeEvent<HTMLInputElement>) => set({ [key]: event.currentTarget.value }),
    required: key !== "apiKey",
    withAsterisk: false,
  });

  const moved = provider && (provider.baseUrl !== fields.baseUrl.trim() || provider.kind !== fields.kind);
  const keepsKey = provider?.hasKey && !moved;
  const body = {
    ...fields,
    apiKey: keepsKey && fields.apiKey === "" ? undefined : fields.apiKey,
    concurrency: Number(fields.concurrency),
    timeoutSeconds: Number(fields.timeoutSeconds),
  };
  const submit = (event: FormEvent): void => {
    event.preventDefault();
    if (provider) change.mutate({ params: { id: provider.id }, body });
    else create.mutate({ body });
  };
  const chooseKind = (kind: ProviderKind): void =>
    set({
      kind,
      baseUrl: fields.baseUrl === DEFAULT_BASE_URLS[fields.kind] ? DEFAULT_BASE_URLS[kind] : fields.baseUrl,
    });
  const fault = (create.error ?? change.error ?? test.error)?.message ?? (test.data?.ok === false && test.data.message);
  const keyHint = keepsKey
    ? "Leave it empty to keep the stored key."
    : provider?.hasKey
      ? "The stored key is not sent to another address. Enter it again, or leave this empty for none."
      : "Stored encrypted and never shown again. A local server may need none.";

  return (
    <form onSubmit={submit}>
      <Stack>
        <Group grow>
          <TextInput label="Name" data-autofocus {...text("name")} />
          <Select
            label="Kind"
            data={PROVIDER_KINDS.map((value) => ({ value, label: KIND_LABELS[value] }))}
            value={fields.kind}
            onChange={(kind) => kind && chooseKind(kind as ProviderKind)}
            allowDeselect={false}
          />
        </Group>
        <TextInput
          label="Base URL"
          description={
            fields.kind === "openai-compatible" &&
            "OpenAI, Azure, Ollama, vLLM, llama.cpp or a gateway. It usually ends in /v1."
          }
          {...text("baseUrl")}
        />
        <TextInput
          label="API key"
          description={keyHint}
          type="password"
          autoComplete="new-password"
          {...text("apiKey")}
        />
        <TextInput label="Default model" description="As the provider names it." {...text("defaultModel")} />
        <Group grow>
          <NumberInput
            label="Calls at a time"
            min={1}
            max={MAX_CONCURRENCY}
            allowDecimal={false}
            hideControls
            value={fields.concurrency}
            onChange={(concurrency) => set({ concurrency })}
          />
          <NumberInput
            label="Time-out in seconds"
            min={1}
            max={MAX_TIMEOUT_SECONDS}
            hideControls
            value={fields.timeoutSeconds}
            onChange={(timeoutSeconds) => set({ timeoutSeconds })}
          />
        </Group>
        {fault && (
          <Alert color="red" icon={<IconAlertTriangle size={18} />}>
            {fault}
          </Alert>
        )}
        {test.data?.ok && (
          <Alert color="teal" icon={<IconCheck size={18} />}>
            {test.data.model} replied in {formatDuration(test.data.timeMs)}.
          </Alert>
        )}
        <Group justify="space-between">
          <Button
            variant="default"
            loading={test.isPending}
            disabled={fields.defaultModel.trim() === ""}
            onClick={() => test.mutate({ body: { ...body, name: undefined, id: provider?.id } })}
          >
            Test connection
          </Button>
          <Button type="submit" loading={create.isPending || change.isPending}>
            Save
          </Button>
        </Group>
      </Stack>
    </form>
  );
}
