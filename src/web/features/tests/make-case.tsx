import { Button, Menu } from "@mantine/core";
import { IconTestPipe } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { listSuites, makeCase } from "../../../api/suites.ts";
import { useApi, useApiMutation } from "../../api/hooks.ts";
import type { SlotProps } from "../../feature.ts";
import { useGo } from "../../ui/url.ts";
import { casePath } from "./paths.ts";

/** One click, or two where the agent has several suites to choose from. */
export default function MakeCase(props: SlotProps["conversationActions"] | SlotProps["regressionActions"]): ReactNode {
  const go = useGo();
  const { id, agent } = "entry" in props ? props.entry : props.conversation;
  const origin = "entry" in props ? { regressionEntryId: id } : { conversationId: id };
  const query = useApi(listSuites, { query: { agent, limit: 200 } });
  const suites = query.data?.items ?? [];
  const make = useApiMutation(makeCase, {
    success: "The case is saved. Check that its expected answers are right.",
    onSuccess: (made) => go(casePath(made.suiteId, made.id)),
  });
  const button = (
    <Button
      variant="default"
      size={"entry" in props ? "xs" : "sm"}
      leftSection={<IconTestPipe size={15} />}
      loading={make.isPending}
      disabled={query.isPending}
      onClick={suites.length > 1 ? undefined : () => make.mutate({ body: origin })}
    >
      Make a test case
    </Button>
  );
  if (suites.length <= 1) return button;
  return (
    <Menu position="bottom-end">
      <Menu.Target>{button}</Menu.Target>
      <Menu.Dropdown>
        {suites.map((suite) => (
          <Menu.Item key={suite.id} onClick={() => make.mutate({ body: { ...origin, suiteId: suite.id } })}>
            In {suite.name}
          </Menu.Item>
        ))}
      </Menu.Dropdown>
    </Menu>
  );
}
