import { Button, Modal, SegmentedControl, Stack, Text, TextInput } from "@mantine/core";
import { type FormEvent, type ReactNode, useState } from "react";
import { createDestination, type Destination } from "../../../api/alerts.ts";
import { useApiMutation } from "../../api/hooks.ts";
import { CopyCode } from "../../ui/copy-code.tsx";

export const KINDS = { slack: "Slack", webhook: "Webhook" } as const;
const HINTS = {
  slack: "The URL of an incoming webhook of your Slack app. It is stored encrypted and not shown again.",
  webhook: "Gets a POST for each notice, signed as Standard Webhooks specifies.",
};

interface AddProps {
  onAdded?: (destination: Destination) => unknown;
}

function DestinationDialog({ onAdded, onClose }: AddProps & { onClose: () => void }): ReactNode {
  const [kind, setKind] = useState<Destination["kind"]>("slack");
  const create = useApiMutation(createDestination, {
    quiet: true,
    onSuccess: (destination) => {
      onAdded?.(destination);
      if (!destination.secret) onClose();
    },
  });
  const secret = create.data?.secret;
  const submit = (event: FormEvent<HTMLFormElement>): void => {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    create.mutate({ body: { kind, url: String(form.get("url")), name: String(form.get("name")).trim() || undefined } });
  };
  return (
    <Modal opened onClose={onClose} title="Add a destination" size={560} closeOnClickOutside={false} centered>
      {secret ? (
        <Stack gap="sm">
          <Text>Verify each notice with this signing secret. It is shown only now.</Text>
          <CopyCode code={secret} />
          <Button onClick={onClose}>Done</Button>
        </Stack>
      ) : (
        <form onSubmit={submit}>
          <Stack gap="sm">
            <SegmentedControl
              aria-label="Kind"
              data={Object.entries(KINDS).map(([value, label]) => ({ value, label }))}
              value={kind}
              onChange={(value) => setKind(value as Destination["kind"])}
            />
            <TextInput
              name="url"
              type="url"
              label="URL"
              description={HINTS[kind]}
              required
              autoComplete="off"
              error={create.error?.message}
              data-autofocus
            />
            <TextInput name="name" label="Name" placeholder={kind === "slack" ? "#agent-quality" : "On-call pager"} />
            <Button type="submit" loading={create.isPending}>
              Add
            </Button>
          </Stack>
        </form>
      )}
    </Modal>
  );
}

export function AddDestination({ onAdded }: AddProps): ReactNode {
  const [opened, setOpened] = useState(false);
  return (
    <>
      <Button size="xs" variant="default" onClick={() => setOpened(true)}>
        Add a destination
      </Button>
      {opened && <DestinationDialog onAdded={onAdded} onClose={() => setOpened(false)} />}
    </>
  );
}
