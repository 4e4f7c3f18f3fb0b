import type { Message } from "../../core/conversation/types.ts";
import { isAbout, type SideTask, sideTaskOf } from "../calls/side-calls.ts";
import type { ModelCall } from "./model-call.ts";
import { parsedRecord } from "./payload.ts";
import { answerOf, lastQuestion } from "./speech.ts";
import type { Step } from "./step.ts";

// An application also calls a model about a turn: for a title, a summary, suggestions or a guard's verdict.

/** So many calls at each end of a turn are looked at. */
const NEAR_AN_END = 4;
const OPENING = 200;
const TITLE = /\b(?:title|titel|titre|t[ií]tulo|titolo|tytuł|başlık)|заголов|标题|標題|タイトル|제목/i;
const SUMMARY = /summar|zusammenfass|résum|resum[aeio]|riassu|总结|摘要|要約|요약/i;
const CHAT = /conversation|\bchat|dialog|transcript|history|gespräch|conversaci|对话|会話|대화/i;
const NAMED_FOR_IT =
  /title|guard|moderat|follow.?up.?(?:question|suggest)|suggest.*(?:question|prompt)|(?:conversation|chat|history|memory).?summar|summar.*(?:conversation|chat|history)/i;
const VERDICT_WORD = /^\W*(?:yes|no|true|false|(?:un)?safe|pass(?:ed)?|fail(?:ed)?|ok|allow(?:ed)?|block(?:ed)?)\W*$/i;
const VERDICT_KEY = /^(?:title|(?:is_?)?(?:un)?safe|flagged|verdict|allowed|passed|blocked|violation|toxic\w*|score)$/i;

const opening = (text: string | undefined): string => text?.slice(0, OPENING) ?? "";
const quotes = (prompt: string, role: Message["role"], content: string | undefined): boolean =>
  isAbout({ prompt, isInstructed: true }, [{ role, content: content ?? "" }]);

function requestOf(call: ModelCall): Message[] {
  const spoken = call.prompt?.filter(({ role }) => role !== "system") ?? [];
  return [{ role: "system", content: call.system }, ...spoken];
}

/** The task of a call whose own words make it a side call, if it is about another. */
export function taskOf(call: ModelCall): SideTask | undefined {
  if (call.callsTools) return undefined;
  const task = sideTaskOf(requestOf(call), call.completion ?? []);
  if (task || !TITLE.test(opening(call.system).split(".", 1)[0] ?? "")) return task;
  return { isInstructed: true, prompt: textOf(call) };
}

const textOf = (call: ModelCall): string =>
  requestOf(call)
    .map(({ content }) => content)
    .join("\n");

/** Marks the steps of those of a turn's calls that do not speak to the user. */
export function markSideCalls(calls: readonly ModelCall[]): void {
  if (calls.length < 2) return;
  const candidates = [...new Set([...calls.slice(0, NEAR_AN_END), ...calls.slice(-NEAR_AN_END)])];
  // From the end, since a side call mostly follows what it is about.
  for (const call of candidates.toReversed()) {
    if (call.callsTools) continue;
    const others = candidates.filter((other) => other !== call && !other.step.isSideCall && !isSameTask(call, other));
    if (others.length === 0) continue;
    const task = taskOf(call);
    const isSide = others.some(
      (other) => isNamedForIt(call, other) || judges(call, other) || (task && serves(task, call, other)),
    );
    if (isSide && !isGivenAsAnswer(call)) call.step.isSideCall = true;
  }
}

/** The steps of one loop share their instructions and their question. */
function isSameTask(call: ModelCall, other: ModelCall): boolean {
  const [a, b] = [call.prompt, other.prompt];
  if (call.system !== other.system || lastQuestion(a) !== lastQuestion(b)) return false;
  return call.place.agent === other.place.agent && !VERDICT_WORD.test(call.said);
}

function isNamedForIt(call: ModelCall, other: ModelCall): boolean {
  const named = ({ step, place }: ModelCall): string[] =>
    [step.name, step.parent?.name, place.agent].filter((name): name is string => NAMED_FOR_IT.test(name ?? ""));
  return named(call).length > 0 && named(other).length === 0 && other.said !== "" && !handsOver(other.step);
}

/** An agent that another hands the turn to speaks to the user, whatever its name. */
const handsOver = (step: Step): boolean => step.read("completion")?.some(({ toolCalls }) => toolCalls) ?? false;

/** It gives a verdict on what the other said. */
function judges(call: ModelCall, other: ModelCall): boolean {
  const { said } = call;
  const isVerdict =
    VERDICT_WORD.test(said) || Object.keys(parsedRecord(said) ?? {}).some((key) => VERDICT_KEY.test(key));
  // In a longer chat, "Yes." may answer the user's next question.
  const goesOn = call.system === other.system && call.prompt?.at(-1)?.role === "user" && call.prompt.some(isReply);
  return isVerdict && !goesOn && other.said.length > said.length && quotes(textOf(call), "assistant", other.said);
}

const isReply = ({ role }: Message): boolean => role === "assistant";

function serves(task: SideTask, call: ModelCall, other: ModelCall): boolean {
  if (!task.isInstructed && call.place.wrappers.length === 0) return false;
  const words = opening(call.system) + opening(lastQuestion(call.prompt));
  // To summarise documents or another agent's findings is to answer.
  if (SUMMARY.test(words) && !TITLE.test(words) && !CHAT.test(words)) return task.prompt.includes(`: ${other.said}`);
  const isAboutIt =
    quotes(task.prompt, "user", lastQuestion(other.prompt)) || quotes(task.prompt, "assistant", other.said);
  // Of two calls that are worded so, the later is about the earlier.
  return isAboutIt && (call.step.span.start > other.step.span.start || !taskOf(other));
}

function isGivenAsAnswer({ place, said }: ModelCall): boolean {
  const [outermost] = place.wrappers;
  return outermost !== undefined && said !== "" && answerOf(outermost, undefined)?.trim() === said.trim();
}
