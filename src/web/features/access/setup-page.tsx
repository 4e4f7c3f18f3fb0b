import type { ReactNode } from "react";
import { setUp } from "../../../api/session.ts";
import { callApi } from "../../api/client.ts";
import { useSession } from "../../api/session.tsx";
import { AppLink } from "../../ui/link.tsx";
import { EmailField, Entrance, reloadAt, useLinkToken } from "./entrance.tsx";
import { Form, NameField, PasswordField } from "./form.tsx";

export function SetupNeeded(): ReactNode {
  return (
    <Entrance
      title="Open the set-up link"
      lead="Nobody has an account yet. When the server started, it printed a link that creates the owner. Open that link, or restart the server for a new one."
    />
  );
}

export default function SetupPage(): ReactNode {
  const token = useLinkToken();
  if (!useSession().setupNeeded) {
    return (
      <Entrance title="Already set up" lead="This server has its first account, so the link has done its work.">
        <AppLink to="/sign-in">Sign in</AppLink>
      </Entrance>
    );
  }
  if (!token) return <SetupNeeded />;
  return (
    <Entrance title="Create the owner" lead="This account owns the server's projects, and can invite others.">
      <Form
        submitLabel="Create account"
        onSubmit={async (field) => {
          const body = { token, email: field("email"), name: field("name"), password: field("newPassword") };
          await callApi(setUp, { body });
          reloadAt("/");
        }}
      >
        <EmailField />
        <NameField autoComplete="name" />
        <PasswordField isNew />
      </Form>
    </Entrance>
  );
}
