import { Button } from "@mantine/core";
import type { ReactNode } from "react";
import { patchSettings } from "../../../api/settings.ts";
import { eachPipeline } from "../../../core/pipelines/types.ts";
import { useApiMutation } from "../../api/hooks.ts";
import { useSettings } from "../../api/settings.ts";

export function useAnyPipelineOn(): boolean {
  return Object.values(useSettings().pipelines.enabled).includes(true);
}

export function SwitchAllOn({ size }: { size?: "xs" }): ReactNode {
  const save = useApiMutation(patchSettings, { success: "All five pipelines are on." });
  const body = { pipelines: { enabled: eachPipeline(() => true) } };
  return (
    <Button size={size} loading={save.isPending} onClick={() => save.mutate({ body })}>
      Switch all on
    </Button>
  );
}
