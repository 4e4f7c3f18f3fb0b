import type { ProviderKind } from "../judging/providers.ts";

const LOCAL_SERVERS: Record<string, string> = { 11434: "ollama", 1234: "lmstudio" };

/** Whose price list holds for a provider of the project. One that the list does not know leaves it to the model's name. */
export function vendorOf({ kind, baseUrl, name }: { kind: ProviderKind; baseUrl: string; name: string }): string {
  if (kind !== "openai-compatible") return kind;
  const { hostname, port } = new URL(baseUrl);
  return LOCAL_SERVERS[port] ?? /([a-z][\w-]*)\.[a-z]+$/.exec(hostname)?.[1] ?? name;
}
