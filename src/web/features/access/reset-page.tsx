import type { ReactNode } from "react";
import { resetPassword } from "../../../api/session.ts";
import { callApi } from "../../api/client.ts";
import { Entrance, reloadAt, useLinkToken } from "./entrance.tsx";
import { Form, PasswordField } from "./form.tsx";

export default function ResetPage(): ReactNode {
  const token = useLinkToken();
  if (!token) return <Entrance title="Incomplete link" lead="Open the whole link, with all that follows the #." />;
  return (
    <Entrance title="Choose a new password" lead="You will be signed in here, and signed out everywhere else.">
      <Form
        submitLabel="Set password"
        onSubmit={async (field) => {
          await callApi(resetPassword, { body: { token, password: field("newPassword") } });
          reloadAt("/");
        }}
      >
        <PasswordField label="New password" isNew />
      </Form>
    </Entrance>
  );
}
