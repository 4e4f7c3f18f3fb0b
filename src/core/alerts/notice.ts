import { createHmac } from "node:crypto";

export const SECRET_PREFIX = "whsec_";
/** Slack refuses a block of more than 3,000 characters, and escaping can make one character six. */
const SLACK_TEXT_LENGTH = 480;

/** A webhook's body, in the shape that Standard Webhooks recommends. */
export interface Notice {
  type: "alert.firing" | "alert.resolved" | "alert.test";
  timestamp: string;
  data: {
    project: { id: string; name: string };
    alert: {
      id: string;
      name: string;
      metric: string;
      share: string | null;
      agent: string | null;
      environment: string | null;
    } | null;
    state: "firing" | "resolved" | null;
    value: number | null;
    samples: number | null;
    expected: number | null;
    limit: number | null;
    message: string;
    cause: { by: string; value: string; kind: string; contribution: number; sentence: string; link: string } | null;
    link: string;
  };
}

export function signatureHeaders(secret: string, id: string, time: number, body: string): Record<string, string> {
  const seconds = Math.floor(time / 1000);
  const key = Buffer.from(secret.slice(SECRET_PREFIX.length), "base64");
  const signature = createHmac("sha256", key).update(`${id}.${seconds}.${body}`).digest("base64");
  return { "webhook-id": id, "webhook-timestamp": String(seconds), "webhook-signature": `v1,${signature}` };
}

/** Slack's three control characters become entities, and a zero-width space keeps a bare @channel from being read. */
function inert(text: string): string {
  const short = text.length > SLACK_TEXT_LENGTH ? `${text.slice(0, SLACK_TEXT_LENGTH).toWellFormed()}…` : text;
  return short.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;").replaceAll("@", "@\u200b");
}

/** Users' text goes in plain-text blocks alone. The one block with markup holds only the server's own link. */
export function slackMessage({ data }: Notice): object {
  const state = { firing: "Firing", resolved: "Resolved", test: "Test" }[data.state ?? "test"];
  const title = `${state}: ${data.alert?.name ?? "a notice from Marksheet"} (${data.project.name})`;
  const lines = [title, data.message, ...(data.cause ? [data.cause.sentence] : [])].map(inert);
  return {
    text: lines.join("\n"),
    mrkdwn: false,
    unfurl_links: false,
    blocks: [
      ...lines.map((text) => ({ type: "section", text: { type: "plain_text", text, emoji: false } })),
      {
        type: "section",
        text: { type: "mrkdwn", verbatim: true, text: `<${encodeURI(data.link)}|Open in Marksheet>` },
      },
    ],
  };
}
