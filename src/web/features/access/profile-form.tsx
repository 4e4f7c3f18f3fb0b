import { NativeSelect } from "@mantine/core";
import type { ReactNode } from "react";
import { patchProfile, type UserView } from "../../../api/session.ts";
import { useApiMutation } from "../../api/hooks.ts";
import { Form, NameField } from "./form.tsx";

const COMMON_LANGUAGES =
  "ar bg bn ca cs da de el en es et fa fi fil fr he hi hr hu id it ja ko lt lv ms nb nl pl pt pt-BR ro ru sk sl sr sv sw ta te th tr uk ur vi zh-Hans zh-Hant";
const languageNames = new Intl.DisplayNames("en", { type: "language", languageDisplay: "standard" });

function nameOf(tag: string): string {
  try {
    return languageNames.of(tag) ?? tag;
  } catch {
    // The API takes some tags that Intl does not.
    return tag;
  }
}

export default function ProfileForm({ user, onDone }: { user: UserView; onDone: () => void }): ReactNode {
  const save = useApiMutation(patchProfile, { success: "Your profile is saved.", onSuccess: onDone, quiet: true });
  const languages = [...new Set([...COMMON_LANGUAGES.split(" "), user.language ?? "en"])]
    .map((value) => ({ value, label: nameOf(value) }))
    .sort((a, b) => a.label.localeCompare(b.label));
  return (
    <Form
      submitLabel="Save"
      onSubmit={(field) => save.mutateAsync({ body: { name: field("name"), language: field("language") || null } })}
    >
      <NameField defaultValue={user.name} autoComplete="name" autoFocus />
      <NativeSelect
        name="language"
        label="Language"
        description="For what a model writes at your request. The pages are in English."
        defaultValue={user.language ?? ""}
        data={[{ value: "", label: `As the browser: ${nameOf(navigator.language)}` }, ...languages]}
      />
    </Form>
  );
}
