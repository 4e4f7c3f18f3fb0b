import { ActionIcon, Tooltip } from "@mantine/core";
import { useClipboard } from "@mantine/hooks";
import { IconCheck, IconCopy } from "@tabler/icons-react";
import { type ReactNode, useRef } from "react";
import classes from "./ui.module.css";

/** A command, snippet or secret with a button that copies it. */
export function CopyCode({ code, label = "Copy" }: { code: string; label?: string }): ReactNode {
  const clipboard = useClipboard();
  const text = useRef<HTMLPreElement>(null);
  const copy = (): void => {
    // Over plain HTTP the browser has no clipboard to offer, so the text is selected for the user to copy.
    if (navigator.clipboard) clipboard.copy(code);
    else if (text.current) getSelection()?.selectAllChildren(text.current);
  };
  return (
    <div className={classes.copyCode}>
      <pre ref={text}>{code}</pre>
      <Tooltip label={clipboard.copied ? "Copied" : navigator.clipboard ? label : "Select, to copy with the keyboard"}>
        <ActionIcon variant="subtle" color="gray" aria-label={label} onClick={copy}>
          {clipboard.copied ? <IconCheck size={15} /> : <IconCopy size={15} />}
        </ActionIcon>
      </Tooltip>
    </div>
  );
}

/** A `marksheet` command aimed at this server. */
export function cliCommand(args: string): string {
  return `export MARKSHEET_URL=${window.location.origin} MARKSHEET_KEY=your-key\nmarksheet ${args}`;
}
