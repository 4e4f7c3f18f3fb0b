import { Menu, Modal, useMantineColorScheme } from "@mantine/core";
import { IconCheck, IconLock, IconLogout, IconUser, IconUserCircle } from "@tabler/icons-react";
import { lazy, type ReactNode, Suspense, useState } from "react";
import { signOut } from "../../../api/session.ts";
import { useApiMutation } from "../../api/hooks.ts";
import { useSession } from "../../api/session.tsx";
import { Loading } from "../../ui/states.tsx";
import { reloadAt } from "./entrance.tsx";
import { SidebarButton } from "./sidebar-button.tsx";

const DIALOGS = {
  Profile: lazy(() => import("./profile-form.tsx")),
  "Change password": lazy(() => import("./password-form.tsx")),
};
const SCHEMES = [
  ["auto", "As the system"],
  ["light", "Light"],
  ["dark", "Dark"],
] as const;

export default function UserMenu(): ReactNode {
  const { user } = useSession();
  const { colorScheme, setColorScheme } = useMantineColorScheme();
  const [dialog, setDialog] = useState<keyof typeof DIALOGS>();
  const leave = useApiMutation(signOut, { onSuccess: () => reloadAt("/sign-in") });
  if (!user) return null;
  const Dialog = dialog && DIALOGS[dialog];
  const close = (): void => setDialog(undefined);
  return (
    <>
      <Menu shadow="md" position="top-start" width={220} withInitialFocusPlaceholder={false}>
        <Menu.Target>
          <SidebarButton
            aria-label={`Account: ${user.name}`}
            bd={0}
            leftSection={<IconUserCircle size={17} stroke={1.7} />}
          >
            {user.name}
          </SidebarButton>
        </Menu.Target>
        <Menu.Dropdown>
          <Menu.Label style={{ overflowWrap: "anywhere" }}>{user.email}</Menu.Label>
          <Menu.Item leftSection={<IconUser size={15} />} onClick={() => setDialog("Profile")}>
            Profile
          </Menu.Item>
          <Menu.Item leftSection={<IconLock size={15} />} onClick={() => setDialog("Change password")}>
            Change password
          </Menu.Item>
          <Menu.Divider />
          <Menu.Label>Theme</Menu.Label>
          {SCHEMES.map(([scheme, label]) => (
            <Menu.Item
              key={scheme}
              aria-current={scheme === colorScheme || undefined}
              leftSection={<IconCheck size={15} opacity={scheme === colorScheme ? 1 : 0} />}
              onClick={() => setColorScheme(scheme)}
            >
              {label}
            </Menu.Item>
          ))}
          <Menu.Divider />
          <Menu.Item leftSection={<IconLogout size={15} />} onClick={() => leave.mutate({})}>
            Sign out
          </Menu.Item>
        </Menu.Dropdown>
      </Menu>
      <Modal opened={dialog !== undefined} onClose={close} title={dialog} centered>
        <Suspense fallback={<Loading />}>{Dialog && <Dialog user={user} onDone={close} />}</Suspense>
      </Modal>
    </>
  );
}
