import { Button, type ButtonProps, Text } from "@mantine/core";
import { IconSelector } from "@tabler/icons-react";
import type { ReactNode } from "react";

/** The full-width button that opens a menu of the sidebar. */
export function SidebarButton({ children, ...props }: ButtonProps & { "aria-label": string }): ReactNode {
  return (
    <Button
      variant="default"
      fullWidth
      px={10}
      flex="none"
      rightSection={<IconSelector size={15} />}
      styles={{ label: { flex: 1 } }}
      {...props}
    >
      <Text span inherit truncate lh="normal">
        {children}
      </Text>
    </Button>
  );
}
