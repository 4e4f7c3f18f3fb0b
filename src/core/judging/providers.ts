export const PROVIDER_KINDS = ["openai-compatible", "anthropic", "google"] as const;
export type ProviderKind = (typeof PROVIDER_KINDS)[number];

export const DEFAULT_BASE_URLS: Record<ProviderKind, string> = {
  "openai-compatible": "https://api.openai.com/v1",
  anthropic: "https://api.anthropic.com/v1",
  google: "https://generativelanguage.googleapis.com/v1beta",
};

/** How long a reasoning model thinks before it judges. */
export const EFFORTS = ["none", "minimal", "low", "medium", "high"] as const;
export type Effort = (typeof EFFORTS)[number];

export const CONTEXT_TOKENS = { min: 1000, max: 10_000_000 } as const;
export const DEFAULT_CONTEXT_TOKENS = 64_000;
export const DEFAULT_CONCURRENCY = 32;
export const DEFAULT_TIMEOUT_SECONDS = 120;

/** What tokens are spent on. `connection` is the test of a provider. */
export const PURPOSES = ["evaluator", "pipeline", "test", "check", "connection"] as const;
export type Purpose = (typeof PURPOSES)[number];
