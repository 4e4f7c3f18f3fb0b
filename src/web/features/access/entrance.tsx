import { Button, Center, Divider, Group, Paper, Stack, Text, TextInput, Title } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import { useLocation } from "@tanstack/react-router";
import type { ReactNode } from "react";
import { OIDC_PATH } from "../../../api/session.ts";
import { withQuery } from "../../api/query-string.ts";
import { useSession } from "../../api/session.tsx";
import logo from "../../shell/logo.svg";

/** The frame of the pages that come before signing in. */
export function Entrance({
  title,
  lead,
  children,
}: {
  title: string;
  lead?: ReactNode;
  children?: ReactNode;
}): ReactNode {
  useDocumentTitle(`${title} · Marksheet`);
  return (
    <Center component="main" mih="100vh" p="md" bg="var(--app-canvas)">
      <Stack w="100%" maw={400} mb="10vh">
        <Group gap={8} justify="center">
          <img src={logo} alt="" width={26} height={26} />
          <Text fw={650} size="xl">
            Marksheet
          </Text>
        </Group>
        <Paper withBorder p="lg">
          <Stack style={{ overflowWrap: "anywhere" }}>
            <div>
              <Title order={1}>{title}</Title>
              {lead && (
                <Text c="dimmed" mt={4}>
                  {lead}
                </Text>
              )}
            </div>
            {children}
          </Stack>
        </Paper>
      </Stack>
    </Center>
  );
}

/** A link carries its token after the #, which a browser sends to no server and no log. */
export function useLinkToken(): string {
  return useLocation({ select: (location) => location.hash });
}

/** Loads the pages afresh, so that nothing read as one person is shown to the next. */
export function reloadAt(path: string): void {
  window.location.replace(path);
}

export function EmailField({ fixed }: { fixed?: string }): ReactNode {
  return (
    <TextInput
      name="email"
      label="E-mail address"
      inputMode="email"
      autoComplete="username"
      autoCapitalize="none"
      defaultValue={fixed}
      readOnly={fixed !== undefined}
      variant={fixed === undefined ? "default" : "filled"}
      autoFocus={fixed === undefined}
      required
      withAsterisk={false}
    />
  );
}

export function SingleSignOn({ next }: { next: string }): ReactNode {
  if (!useSession().oidc) return null;
  return (
    <>
      <Button component="a" href={withQuery(OIDC_PATH, { next })} variant="default">
        Continue with single sign-on
      </Button>
      <Divider label="or" />
    </>
  );
}
