import { NO_ERROR } from "./error-members.ts";
import { type Ends, looksUp } from "./reading.ts";
import { anyOf, failedIf, type Recogniser } from "./recogniser.ts";

/** A figure, such as `0.02`, `3%`, `1.5 m` or `0, passed: 12`. A code, as in `404` or `1045 Access denied`, is none. */
const FIGURE = /^[-+±~<]? ?(?:\d+[.,]\d+(?![.\d])|\d+ ?%|0\b|\d{1,2}(?:$|[,;/|]| of | \(| ?\p{L}{1,2}$))/u;

/** False for what follows a label in a report: a figure, or a word for "none". */
function isMessage(rest: string): boolean {
  const text = rest.replace(/^[\s*(]+|[\s)]+$/g, "");
  // "Error: no" is a refusal, though a member `"error": "no"` is not.
  return text === "no" || (!FIGURE.test(text) && !NO_ERROR.test(text));
}

const EXCEPTION_LINE =
  /^(?:(?:uncaught|unhandled|caught|fatal) )?((?:[\w$]+(?:\.|::|\\)){0,12}[\w$]*?(?:error|exception))(?: \[\w+\])?(?::|\(|$)(.*)/i;
/** Words and names that end in "error" without being one. */
const NOT_AN_EXCEPTION =
  /^(?:(?:on|is|has|no|last|std|standard|max|mean|abs|handle|log)_?)?(?:error|exception)$|^(?:anti|counter|bio|cyber|eco)?terror$|^(?:console|log|logger|logging)\./i;
const EXCEPTION_START = anyOf([
  /^(?:\S{1,80} +|-{20,}\n\S{1,80} +)?Traceback \(most recent call last\)(?::?\s*\n|:?$|: +File )/,
  /^Exception in thread "|^Unhandled exception[.:]|^thread '[^'\n]{1,80}'(?: \(\d+\))? panicked at|^panic: /,
  /^\d+ validation errors? for \w/,
]);
const LAST_EXCEPTION =
  /^(?:\w+\.)*(?:[A-Z]\w*)?(?:Error|Exception|Interrupt|Exit|Timeout|NotFound|DoesNotExist)(?: \[\w+\])?(?::|$)/;

export const EXCEPTION: Recogniser<"exception"> = {
  id: "exception",
  description: "It starts with `SomethingError:` in any letter case, or starts or ends with a traceback.",
  text: (ends, tool) => failedIf(startsWithException(ends) || (endsInTraceback(ends) && !looksUp(tool))),
};

export function startsWithException({ head, firstLine }: Ends): boolean {
  if (EXCEPTION_START.test(head)) return true;
  const [, name, rest = ""] = EXCEPTION_LINE.exec(firstLine) ?? [];
  if (name === undefined || NOT_AN_EXCEPTION.test(name)) return false;
  // `KeyError: 0` is an exception, and `rounding_error: 0` a figure.
  return /[A-Z]\w*E(?:rror|xception)$/.test(name) || (rest !== "" && isMessage(rest));
}

function endsInTraceback(ends: Ends): boolean {
  const { tail } = ends;
  if (!tail.includes('File "') && !tail.includes("    at ") && !tail.includes("\tat ")) return false;
  const lines = ends.lastLines(30).filter((line) => !/^\s+(?:at |\.\.\. \d)|^\s*[}\]]|^\s+\w+: /.test(line));
  // A log goes on after a traceback, with the time of its next entry.
  return !/^\[?\d{2,4}[-:/]/.test(lines[0] ?? "") && lines.slice(0, 4).some((line) => LAST_EXCEPTION.test(line));
}

/** "Error", and the usual labels for a failure, in the major languages. */
const WORDS = `error|err|fatal|failed|failure|exception|fehler|fehlgeschlagen|ausnahme|erreur|échec|erro|falha|fallo|errore|\
fout|foutmelding|błąd|blad|chyba|hiba|eroare|greška|napaka|virhe|fel|fejl|feil|hata|kesalahan|galat|ralat|gagal|lỗi|kosa|hitilafu|\
σφάλμα|ошибка|помилка|грешка|خطأ|خطا|خرابی|שגיאה|त्रुटि|ত্রুটি|பிழை|ข้อผิดพลาด|เกิดข้อผิดพลาด`;
/** These languages put what failed before the word, without a space. */
const JOINED_WORDS = "错误|錯誤|出错|出錯|失败|失敗|异常|異常|エラー|오류|에러|실패";
const CODE = String.raw`(?: ?[[(][^\])]{1,40}[\])]| (?:code |no\. )?[A-Z]{0,4}[-#]?\d{1,6}(?: \(\w{1,8}\))?(?: at line \d+)?| (?:code|message))?`;
const LABEL = anyOf(
  [
    String.raw`^(?:${WORDS})${CODE}\**\s?[:：!](.*)`,
    String.raw`^[[<【](?:${WORDS}|${JOINED_WORDS})[\]>】]:?(.*)`,
    `^(?:${WORDS}) [-–—] (.*)`,
    String.raw`^(?![^:：]{0,12}(?:常见|常見|よくある|没有|无|標準|标准|표준))[^\s:：,，。]{0,12} ?(?:${JOINED_WORDS})(?:が発生しました|しました|了| 발생)?${CODE}\s?[:：！](.*)`,
    // "Fehler beim Laden:", "Erreur lors de la lecture :", "Error al guardar:".
    String.raw`^(?:${WORDS}) (?:bei|beim|lors|pendant|al|ao|durante|nel|nella|bij|podczas|при|interne|interno)\b[^:]{0,120}:(.*)`,
    "^(?:ошибка|помилка) (?:при|выполнения|подключения|запроса)[^:]{0,120}:(.*)",
  ],
  "iu",
);
/** "Database error:", "API Error (500):", "Query failed:", "MCP error -32602:". */
const QUALIFIED_LABEL = new RegExp(
  String.raw`^((?:[\w'"\x60./-]{1,60}:? ){1,4})(?:error|exception|failed)${CODE}(?: occurred| with error)?\**:(.*)`,
  "i",
);
const REPORT_WORD =
  /\b(?:no|not|last|latest|previous|recent|common|typical|frequent|known|top|first|standard|std|mean|average|absolute|relative|squared|sampling|of|and|or|a|an|the|this|that|to|on|how|what|why|when|if|fix|fixed|fixing|example|title|subject|re|total|tests?|checks?|human|type [i12]+)\b|^\d|:\d+:/i;
/** "Error handling" and "error reporting" are topics. Other words in -ing say what was being done. */
const TOPIC =
  "(?:handling|reporting|logging|tracking|monitoring|correcting|checking|coding|budgeting|grouping|messaging|debugging)";
const SENTENCE = anyOf([
  /^(?:error|failed|failure)\.?$/,
  String.raw`^error (?:(?!${TOPIC})[a-z]{2,20}ing|while|when|during|occurred|encountered|from (?:server|provider)|response from)\b(?!.{0,60}:\s*[\d.]+ ?%)`,
  String.raw`^error (?:${TOPIC} (?:the |an? )?(?:request|message|tool|file|status)|in|on|at|with|from)\b[^:.]{0,80}: (?![\d.]+ ?%?$)`,
  /^error,? (?:[\w'-]+ ){0,3}(?:not found|not allowed|invalid|cannot|can't|could not|denied|missing|unable|no such|timed out|unknown)\b(?!.*\b(?:means|indicates|occurs|appears|happens)\b)/,
  /^(?:sorry, |oops[,!] )?(?:an? (?:\w+ ){0,2}(?:error|exception) (?:has )?occurred|(?:there was|(?:i |we )?encountered) an? (?:\w+ )?error|something went wrong)(?:$|[.:!,]| \(| (?:while|when|during|with|in|trying|\w+ing)\b)/,
  /^(?:failed|unable) to [a-z]+\b/,
  /^(?:the )?(?:tool|function|command|request|operation|action|query|(?:tool |code )?execution|(?:tool|function|api) call)(?: ['"`][^'"`]{1,80}['"`]| \w+_\w+)? (?:failed|raised an? \w+|timed out)(?:$|[.:!]| (?:with|at|due|because|after|for)\b)/,
  /^\S{1,80} is not a valid tool\b|^(?:unknown|no such) tool\b|^tool \S{1,80} (?:not found|does not exist)/,
  /^(?:ein fehler ist aufgetreten|es ist ein fehler aufgetreten|une erreur (?:s['’]est produite|est survenue)|(?:se (?:ha producido|produjo)|ocurrió|ha ocurrido) un error|ocorreu um erro|si è verificato un errore|произошла ошибка|エラーが発生しました|发生错误|오류가 발생했습니다)/,
  /^<\?xml[^>]{0,80}>\s*<Error(?:Response)?>/,
]);
const SHOUTED = /^(?:ERROR|FATAL) (?!RATE|BUDGET|COUNT|CODES|LOG|REPORT|SUMMARY|HANDLING|\d+%)\S|^npm (?:ERR!|error) /;

export const ERROR_WORD: Recogniser<"error_word"> = {
  id: "error_word",
  description:
    "It starts with the word for “error” and a colon, in the major languages, or with “Failed to” and the like.",
  text: (ends) => failedIf(startsWithErrorWord(ends)),
};

export function startsWithErrorWord({ head, firstLine }: Ends): boolean {
  const labelled = LABEL.exec(firstLine)?.findLast((group) => group !== undefined);
  if (labelled !== undefined) return isMessage(labelled.replace(/<\/\w+>$/, "")) && !/^<error>\s*<\/error>/i.test(head);
  const [, qualifier, rest = ""] = QUALIFIED_LABEL.exec(firstLine) ?? [];
  if (qualifier !== undefined && !REPORT_WORD.test(qualifier) && isMessage(rest)) return true;
  return SENTENCE.test(firstLine.startsWith("<?xml") ? head : firstLine) || SHOUTED.test(firstLine);
}

const SYSTEM_LINE = anyOf([
  /^[\w./-]{1,120}: (?:(?:cannot|can't) (?:access|open|create|stat|remove|move|read) |.{0,200}: \[Errno \d+\])/,
  /^[^\s:]{1,80}: (?:.{0,200}: )?(?:command not found|No such file or directory|Permission denied|Operation not permitted)(?:$|: \S+$)/,
  /^(?:\/bin\/)?(?:ba|da|z)?sh: .{0,200}(?:not found|syntax error)/,
  /^\[(?:Errno|WinError) -?\d+\]|^curl: \(\d+\)|^ORA-\d{5}:|^SQLSTATE\[|^HTTPS?ConnectionPool\(/,
  /^(?:\w+ )?E(?:CONNREFUSED|CONNRESET|TIMEDOUT|NOTFOUND|HOSTUNREACH|NOENT|ACCES|PERM)(?:$|:| [\w.-]+[.:]\w+$)/,
  /^(?:connection (?:refused|timed out|reset by peer)|permission denied|access denied|rate limit exceeded|segmentation fault|socket hang up|fetch failed|context deadline exceeded|timed out)(?:$|[.:!]| \(| after )/,
]);

export const SYSTEM_ERROR: Recogniser<"system_error"> = {
  id: "system_error",
  description: "It is only a message of the shell, the system or the network, such as “command not found”.",
  // A search that was refused one folder and lists the others has worked.
  text: (ends) => failedIf(SYSTEM_LINE.test(ends.firstLine) && ends.lastLines(4).every(isFirstOrSystemLine(ends))),
};

function isFirstOrSystemLine({ firstLine }: Ends): (line: string) => boolean {
  return (line) => line.includes(firstLine.slice(0, 100)) || SYSTEM_LINE.test(line) || /^[[(].*[\])]$/.test(line);
}
