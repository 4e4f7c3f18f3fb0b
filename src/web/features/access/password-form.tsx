import type { ReactNode } from "react";
import { changePassword, type UserView } from "../../../api/session.ts";
import { useApiMutation } from "../../api/hooks.ts";
import { EmailField } from "./entrance.tsx";
import { Form, PasswordField } from "./form.tsx";

export default function PasswordForm({ user, onDone }: { user: UserView; onDone: () => void }): ReactNode {
  const save = useApiMutation(changePassword, {
    success: "Your password is changed, and your other browsers are signed out.",
    onSuccess: onDone,
    quiet: true,
  });
  return (
    <Form
      submitLabel="Change password"
      onSubmit={(field) =>
        save.mutateAsync({ body: { currentPassword: field("password"), newPassword: field("newPassword") } })
      }
    >
      <EmailField fixed={user.email} />
      <PasswordField label="Current password" />
      <PasswordField label="New password" isNew />
    </Form>
  );
}
