/** Each field's usual column names, the surest first. Two columns in one group are ambiguous. */
const NAMES = {
  question: [
    "question questions input prompt query userinput usermessage userquery userquestion userprompt inputtext questiontext",
    "instruction request utterance customermessage",
    "message user human customer text q",
  ],
  answer: [
    "answer answers output response completion reply actualoutput actualanswer outputtext answertext responsetext " +
      "assistantmessage assistantresponse botresponse botmessage botanswer botreply agentresponse agentanswer " +
      "airesponse aianswer modeloutput modelresponse modelanswer llmoutput llmresponse generatedanswer " +
      "finalanswer finaloutput finalresponse predictedanswer generatedresponse prediction generation",
    "assistant bot ai result a",
  ],
  role: [
    "role",
    "sendertype senderrole authortype authorrole speakerrole speakertype actortype",
    "speaker sender from",
    "author",
    "type messagetype",
    "usertype participant actor",
    "direction",
  ],
  content: [
    "content text message",
    "messagetext messagecontent body utterance value",
    "plainbody",
    "messagebody commentbody",
    "comment",
  ],
  messages: ["messages", "conversation transcript"],
  session: [
    "conversationid",
    "session sessionid threadid chatid",
    "conversation thread chat convid dialogid dialogueid ticketid",
    "ticket ticketnumber caseid casenumber",
  ],
  id: ["id", "messageid answerid"],
  order: ["turn turnnumber turnindex messageindex messagenumber", "sequence seq position"],
  time: ["time timestamp datetime", "createdat created sentat", "startedat starttime createtime ts"],
  date: ["date", "day"],
  context: [
    "context contexts retrievedcontext retrievedcontexts retrievalcontext documents retrieveddocuments",
    "knowledge passages chunks",
  ],
  rating: [
    "rating userrating",
    "feedback userfeedback thumbs thumb vote helpful",
    "ishelpful washelpful",
    "liked",
    "thumbsup",
    "feedbackrating",
    "reaction",
  ],
  system: ["system systemprompt systemmessage"],
  user: ["userid", "user customerid"],
  team: ["teamid"],
  automation: ["automationid"],
  incident: ["incidentid"],
  agent: ["agent", "agentname"],
  environment: ["environment", "env"],
  channel: ["channel"],
  source: ["source"],
  ended: ["ended"],
  url: ["url"],
  model: ["model", "modelname"],
  status: ["status"],
  stopReason: ["stopreason finishreason"],
  error: ["error errormessage exception"],
  latencyMs: ["latencyms", "durationms responsetimems"],
  inputTokens: ["inputtokens", "prompttokens"],
  outputTokens: ["outputtokens", "completiontokens"],
  toolCalls: ["toolcalls", "toolscalled"],
  toolCallId: ["toolcallid"],
  tool: ["toolname", "tool"],
  metadata: ["metadata"],
} as const;

export type Field = keyof typeof NAMES;
export type ColumnMap = Partial<Record<Field, string>>;
export const FIELDS = Object.keys(NAMES) as Field[];

const GROUPS = new Map(
  FIELDS.map((field) => [
    field,
    new Map(NAMES[field].flatMap((group, rank) => group.split(" ").map((word) => [word, rank] as const))),
  ]),
);
const NESTED_FIELDS: readonly Field[] = ["question", "answer", "context"];
const NOT_THE_AGENTS =
  /^(expected|reference|ground|gold|ideal|target|metadata|usage|token|stats|error|setting|config|param|option|score|metric(?!input|output)|grad|label)/;
/** An answer under such a key is the agent's. Under any other it may be a data set's reference, or a stray field. */
const HOLDS_THE_OUTPUT = /output|response|result|predict|generat|completion|reply/;
const TEXT_KEYS = ["text", "content", "value", "raw", "message"];

/** Sure names rank below this, and those of nested keys and of whole objects above the others. */
export const SURE = 1;
const [INNER_KEY, OUTER_KEY, WHOLE_OBJECT, STRAY_KEY] = [10, 20, 30, 40];

/** A number or a flag under `settings.answer` or the like is no answer. */
export const isStrayName = (name: string): boolean => rankOf("answer", name) === STRAY_KEY;

export function fieldNamed(word: string): Field | undefined {
  return FIELDS.find((field) => field.toLowerCase() === word) ?? FIELDS.find((field) => rankOf(field, word) === 0);
}

/** Only its letters and digits, in lower case. */
export function lettersOf(name: string): string {
  return name
    .normalize("NFC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "");
}

/** How surely `name` is a column for `field`, 0 being surest. A nested key is `outer.inner`, and its object `outer.`. */
export function rankOf(field: Field, name: string): number | undefined {
  const groups = GROUPS.get(field) as Map<string, number>;
  const whole = groups.get(lettersOf(name)) ?? groups.get(lettersOf(name.replace(/\([^()]*\)$|\[[^[\]]*\]$/, "")));
  if (name.endsWith(".") && whole !== undefined) {
    const takesObject = field === "agent" || field === "metadata" || (NESTED_FIELDS.includes(field) && whole < SURE);
    return takesObject ? WHOLE_OBJECT : undefined;
  }
  if (whole !== undefined || !NESTED_FIELDS.includes(field) || !name.includes(".")) return whole;
  const [outer = "", inner = ""] = name.split(".", 2).map(lettersOf);
  if (NOT_THE_AGENTS.test(outer)) return undefined;
  if (groups.get(inner) === 0) return field !== "answer" || HOLDS_THE_OUTPUT.test(outer) ? INNER_KEY : STRAY_KEY;
  return TEXT_KEYS.includes(inner) && groups.get(outer.replace(/s$/, "")) === 0 ? OUTER_KEY : undefined;
}
