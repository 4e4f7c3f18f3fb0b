import { Stack } from "@mantine/core";
import type { ReactNode } from "react";
import { getSettings } from "../../../api/settings.ts";
import { useApi } from "../../api/hooks.ts";
import { Loaded } from "../../ui/states.tsx";
import { EraseForm } from "./erase-form.tsx";
import { MaskingForm } from "./masking-form.tsx";
import { RetentionForm } from "./retention-form.tsx";

export default function PrivacyTab(): ReactNode {
  return (
    <Loaded query={useApi(getSettings)}>
      {(settings) => (
        <Stack maw={760}>
          <RetentionForm settings={settings} />
          <MaskingForm saved={settings.masking} />
          <EraseForm />
        </Stack>
      )}
    </Loaded>
  );
}
