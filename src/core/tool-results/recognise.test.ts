import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readPrinted } from "./printed-value.ts";
import { recogniseFailure } from "./recognise.ts";
import { RECOGNISERS } from "./recognisers.ts";

const text = (result) => (typeof result === "string" ? result : JSON.stringify(result));
const TRACEBACK = "Traceback (most recent call last):\n  File \"a.py\", line 2, in <module>\n    run()\nKeyError: 'id'";

const FAILURES = {
  error_flag: [
    { content: [{ type: "text", text: "Shelf not found" }], isError: true },
    { jsonrpc: "2.0", id: 4, result: { content: [], isError: true } },
    { status: "success", result: { is_error: true, content: "No" } },
    { success: true, output: JSON.stringify({ isError: true }) },
    [{ type: "tool_result", tool_use_id: "t1", is_error: true, content: "No" }],
    "meta=None content=[TextContent(type='text', text='No shelf', annotations=None)] isError=True",
    "CallToolResult(content=[TextContent(type='text', text=\"it's gone\")], structured_content=None, is_error=True)",
    "{'content': [{'type': 'text', 'text': 'No'}], 'isError': True}",
    "<tool_use_error>File has not been read yet.</tool_use_error>",
  ],
  exit_code: [
    { exit_code: 1, stdout: "", stderr: "no such file" },
    { exitCode: "2" },
    { returncode: -9, output: "" },
    { stdout: "", stderr: "x", code: 1 },
    { output: "1 failed", metadata: { exit_code: 1, duration_seconds: 0.2 } },
    [{ stdout: "", stderr: "x", outcome: { type: "exit", exit_code: 3 } }],
    { error: null, result: { exit_status: 255 } },
    "CompletedProcess(args=['ls', 'x'], returncode=2, stdout='', stderr='no')",
    "Exit code: 127\nOutput: shelve: command not found",
    "Exit code 1\nnpm test failed",
    "EXIT_CODE=2",
    "exitcode: 1 (execution failed)\nCode output: x",
    "<returncode>1</returncode>\n<output>\nFAILED\n</output>",
    "Chunk ID: 1a\nWall time: 0.1 seconds\nProcess exited with code 2\nOutput:\na\nb\nc\nd\ne\nf",
    `${"line\n".repeat(5000)}[The command completed with exit code 1.]\n[Current working directory: /w]\n[Command finished with exit code 1]`,
    '{"a": 1}\n[Command finished with exit code 4]',
    "Command: ls x\nStdout: (empty)\nStderr: no\nError: (none)\nExit Code: 2\nSignal: (none)\nBackground PIDs: (none)",
    "Command '['git', 'push']' returned non-zero exit status 128.",
    "Command failed with exit code 1: npm run build",
    "--- FAIL: TestA\nexit status 1",
    "The script ran, then exited with an error (POSIX exit code: 1)\nIts output was:\nx",
  ],
  success_false: [
    { success: false, message: "Card declined" },
    { ok: false, description: "No such chat" },
    { Success: "False" },
    { successful: false, data: {} },
    { ok: 0, errmsg: "ns not found" },
    { exit_code: 0, success: false },
    { error: "", data: { success: false } },
    { error: null, result: JSON.stringify({ ok: false }) },
    "{'success': False, 'at': datetime.datetime(2026, 1, 2), 'who': <User 4>}",
    "{ success: false, reason: 'closed' }",
    '{\n  "success" : false\n}',
    '{"success": false, "rows": [1, 2, "cut he',
    '```json\n{"ok": false}\n```',
    JSON.stringify(JSON.stringify({ ok: false })),
    "success: false\nreason: closed",
  ],
  http_status: [
    { status: 404, body: "" },
    { statusCode: 502, body: "{}" },
    { status_code: "429" },
    { status: "503 Service Unavailable" },
    { cod: "404", message: "city not found" },
    { type: "about:blank", title: "Forbidden", status: 403 },
    { response: { status: 500 } },
    "HTTP 503",
    "HTTP/1.1 401 Unauthorized\nServer: x",
    "HTTP Error 404: Not Found",
    "404 Client Error: Not Found for url: https://a.example/b",
    "Client error '403 Forbidden' for url 'https://a.example'",
    "Request failed with status code 500",
    "The server responded with a status 429.",
    "API returned 503: try later",
    "429 Too Many Requests",
    "404 page not found",
    "Status: 500\nBody: oops",
    "<Response [404]>",
    "GET https://a.example/b: 404 Not Found",
    "Internal Server Error",
    "upstream connect error or disconnect/reset before headers",
    "<html>\r\n<head><title>502 Bad Gateway</title></head><body><center>nginx</center></body></html>",
    "<html><body><h1>504 Gateway Time-out</h1></body></html>",
    "<!DOCTYPE html><html><head><title>a.example | 522: Connection timed out</title>",
  ],
  status: [
    { status: "error", error_message: "No such loan" },
    { status: "FAILED" },
    { state: "failure" },
    { result: "error", reason: "x" },
    { job_id: 7, status: "failed" },
    { status: false, message: "Invalid key" },
    { status: "VALIDATION_ERROR" },
    { type: "error-text", value: "No" },
    { error: null, data: { status: "error" } },
    "{'status': 'error', 'message': \"can't\"}",
    "Status: failed\nReason: closed",
  ],
  lambda_error: [
    { errorType: "KeyError", errorMessage: "'id'", stackTrace: [] },
    { StatusCode: 200, FunctionError: "Unhandled" },
  ],
  errors_without_data: [
    { errors: [{ message: "No field" }] },
    { data: null, errors: [{ message: "x" }], extensions: {} },
    { data: { user: null }, errors: [{ message: "x" }] },
    { message: "Invalid", errors: { email: ["is taken"] } },
  ],
  error_member: [
    { error: "not found" },
    { error: true },
    { error: 404 },
    { Error: { Code: "AccessDenied" } },
    { error: { code: -32601, message: "No method" } },
    { error: { code: 7 } },
    { error: 1, message: "Invalid key" },
    { errcode: 40001, errmsg: "invalid credential" },
    { "Error Message": "Invalid API call" },
    { status: "ok", error: "quota" },
    { statusCode: 200, body: JSON.stringify({ error: "No user" }) },
    [{ error: "No rows" }],
    "{'error': 'not found'}",
  ],
  exception: [
    TRACEBACK,
    `Loading\nrow 1\n${TRACEBACK}\n`,
    { output: TRACEBACK, error: "" },
    { stdout: "", stderr: TRACEBACK },
    `${"-".repeat(75)}\nValueError          Traceback (most recent call last)\nCell In[1]`,
    "ValueError: bad date",
    "valueerror: bad date",
    "TIMEOUTERROR: 30 s passed",
    "KeyError: 0",
    '  File "a.py", line 1\n    def f(:\n          ^\nSyntaxError: invalid syntax\n',
    "ToolException('no such city')",
    "requests.exceptions.ConnectionError: refused",
    "java.lang.NullPointerException\n\tat a.B.c(B.java:1)",
    'Exception in thread "main" java.io.IOException',
    "Uncaught TypeError: x is not a function",
    "/app/a.js:1\nx()\n^\n\nReferenceError: x is not defined\n    at a (/app/a.js:1:1)\n    at b (node:x)\n\nNode.js v22.1.0",
    "\u001b[31mRuntimeError\u001b[0m: no",
    "panic: runtime error: index out of range",
    "1 validation error for Search\nquery\n  Field required",
  ],
  error_word: [
    ...[
      "Error: no such order",
      "Error: no",
      "ERROR: no such loan",
      "error: pathspec",
      "  Error:\nno",
      "Error",
      "Error: 404",
      "[ERROR] closed",
    ],
    ...[
      "❌ Error: closed",
      "**Error:** closed",
      "Error - closed",
      "fatal: not a git repository",
      "<error>closed</error>",
    ],
    ...[
      "Error executing tool search: timeout",
      "Error fetching the page",
      "Error in tool call: x",
      "Error order not found",
    ],
    ...["Error code: 429 - {'error': 1}", "ERROR 1064 (42000): You have an error", "error[E0308]: mismatched types"],
    ...["MCP error -32602: missing title", "Database error: locked", "API Error (500): x", "Query failed: no table"],
    ...[
      "An error occurred while running the tool. Please try again.",
      "An error occurred (NoSuchKey) when calling GetObject",
    ],
    ...["Failed to connect to the database", "Tool execution failed", "find is not a valid tool, try one of [a]."],
    ...["Error: 3 arguments are missing", "Error: 2026-13-01 is no date", "Error: 10.0.0.1 is unreachable"],
    ...[
      "Fehler: nicht gefunden",
      "Fehler beim Laden: x",
      "Erreur : prêt introuvable",
      "Erreur\u00a0: non",
      "Erro: não",
    ],
    ...[
      "Errore: chiuso",
      "Error al guardar: x",
      "Fout: nee",
      "Błąd: nie",
      "Hata: yok",
      "Ошибка: нет заказа",
      "ОШИБКА: отказ",
      "Lỗi: không",
    ],
    ...[
      "错误：未找到",
      "查询失败：超时",
      "エラー: 見つかりません",
      "오류: 없는 주문",
      "خطأ: غير موجود",
      "שגיאה: לא",
      "त्रुटि: नहीं",
    ],
    "Une erreur s'est produite lors de la recherche.",
    { result: "Error: closed", error: null },
    { content: [{ type: "text", text: "Fehler: zu" }] },
    [{ type: "text", text: "Error: closed" }],
    '"Error: closed"',
    '<?xml version="1.0"?>\n<Error><Code>NoSuchKey</Code></Error>',
  ],
  system_error: [
    "bash: shelve: command not found",
    "cat: a.txt: No such file or directory",
    "[Errno 2] No such file or directory: 'a'",
    "connect ECONNREFUSED 127.0.0.1:5432",
    "curl: (7) Couldn't connect",
    "Permission denied",
    "mkdir: cannot create directory 'a': File exists",
  ],
};

const SUCCESSES = [
  ...["", "ok", "[]", "{}", "null", "404", "No results found.", "500 results found", "Errors: 0", "No errors found"],
  ...["Error rate: 0.02%", "Error rate over the last hour: 0.02%", "Error budget remaining: 93%", "ERROR RATE 2%"],
  "Error E21 on the washer means that the drain is blocked. Clean the filter.",
  "Error 404 means that the page is not found.",
  "Error handling in Go: a guide",
  "Error reporting is enabled.",
  "Error messages are listed in chapter 4.",
  "Error logs for today: none",
  ...[
    "Error: none",
    "error: null",
    "Error: 0.03",
    "Error: 2%",
    "Failed: 0, passed: 12",
    "Failed: 2\nPassed: 40",
    "<error></error>",
  ],
  ...["Standard error: 0.3", "Mean squared error: 12.5", "Margin of error: three points", "Last error: disk full"],
  ...[
    "Trial and error: a history",
    "Terror: a novel",
    "rounding_error: 0.001",
    "last_error: none",
    "onError: (e) => log(e)",
  ],
  ...[
    "Fehlerquote: 2 %",
    "Fehler: keine",
    "Fehler sind menschlich.",
    "Erreur 404 signifie introuvable",
    "错误率：0.02%",
    "エラー率: 1%",
  ],
  ...["常见错误：忘记密码", "오류율: 2%"],
  ...["Exit code: 0\nError: printed by the test", `<returncode>0</returncode>\n<output>\n${TRACEBACK}\n</output>`],
  ...[
    "Exit code 137 means that the process was killed.",
    "Take exit 12, then return 3 miles.",
    "def f():\n    return code 1",
  ],
  ...[
    "HTTP 404 means that nothing is there.",
    "HTTP/1.1 200 OK",
    "Status: 200",
    "Status: 450 units in stock",
    "Query returned 404 rows",
  ],
  ...["404 Main Street", "Status: failed payments are retried daily", "Flight 503 departs at nine"],
  "<html><head><title>500 best albums</title></head></html>",
  "<html><head><title>404 Not Found - HTTP | Docs</title></head></html>",
  "How to fix TypeError: x is not a function",
  `2026-01-02 10:00 job started\n${TRACEBACK}\n2026-01-02 10:01 job retried and done`,
  "find: '/root': Permission denied\n/home/a/notes.txt",
  "src/a.ts:4: error: is logged here",
  ...[0, 3, 0.02, "0.02", "2%", null, false, "", " ", "none", "None", "N/A", "no error", [], {}].map((error) => ({
    error,
    total: 9,
  })),
  { error: 3 },
  { info: 120, warning: 4, error: 2 },
  { ok: 0, failed: 0 },
  { error: { code: 0, message: "done" } },
  { error: { code: "OK", message: "All is well" }, data: [1] },
  { error: { code: 200, message: "fine" } },
  { error: { code: null, message: "" } },
  { error: { count: 3, rate: 0.1 } },
  { error: 0, message: "sent" },
  { errcode: 0, errmsg: "ok" },
  { error_code: "E21", meaning: "The drain is blocked" },
  { error_rate: 0.5, error_count: 4 },
  { errorType: null },
  { errors: [] },
  { errors: 4 },
  { errors: { "500": 2 } },
  { data: { user: { name: "A" } }, errors: [{ message: "No avatar" }] },
  { valid: false, errors: ["name is missing"] },
  { isError: false, content: [{ type: "text", text: "Error: quoted from the log" }] },
  { success: true, error: "a warning" },
  { success: true, data: { status: "failed" } },
  { status: "success", data: { error: "of the job" } },
  { exit_code: 0, stderr: "error: only a warning" },
  { return_code: 200, items: [] },
  { status: "cancelled" },
  { status: "NO_ERROR" },
  { status: 200, body: "fine" },
  { code: 415, city: "San Francisco" },
  { data: { id: 4, status: "failed", error: "disk full" } },
  { subject: "Help", body: "TypeError: x is not a function" },
  { results: [{ status: "failed" }, { status: "ok" }] },
  [{ status: "failed" }],
  [
    { id: 1, error: "disk full" },
    { id: 2, error: null },
  ],
  "[('Error: in a row',), ('b',)]",
  "{'success': True, 'error': None}",
  "{'note': \"'success': False\"}",
];

describe.each(Object.entries(FAILURES))("%s", (id, results) => {
  test.each(results.map(text))("%s", (result) => expect(recogniseFailure(result, "act")).toBe(id));
});

test("every recogniser has cases", () => {
  expect(Object.keys(FAILURES)).toEqual(RECOGNISERS.map(({ id }) => id));
});

test.each(SUCCESSES.map(text))("no failure: %s", (result) => {
  expect(recogniseFailure(result, "act")).toBeUndefined();
});

test.each([
  ["get_payment", { id: "p1", status: "failed" }],
  ["readFile", `Steps to reproduce:\n${TRACEBACK}`],
  ["search_logs", "10:00 build\nProcess exited with code 1"],
])("%s may find somebody else's failure", (tool, result) => {
  expect(recogniseFailure(text(result), tool)).toBeUndefined();
  expect(recogniseFailure(text(result), "act")).toBeDefined();
});

test("one that is switched off leaves the others, but an exit code has the last word", () => {
  expect(recogniseFailure(text({ status: "error", error: "x" }), "act", ["status"])).toBe("error_member");
  expect(recogniseFailure(`${TRACEBACK}\nExit code: 1`, "act", ["exit_code"])).toBeUndefined();
  expect(recogniseFailure(text({ exit_code: 1, stderr: TRACEBACK }), "act", ["exit_code"])).toBeUndefined();
});

test("what skips the parser would not have been a failure", () => {
  const name = fc.constantFrom(
    ...[
      "error",
      "Errors",
      "error_code",
      "errorMessage",
      "errorType",
      "is_error",
      "ok",
      "success",
      "status",
      "state",
      "code",
    ],
    ...[
      "message",
      "data",
      "result",
      "text",
      "exit_code",
      "stdout",
      "rc",
      "metadata",
      "statusCode",
      "type",
      "id",
      "other",
    ],
  );
  const scalar = fc.constantFrom(
    null,
    true,
    false,
    0,
    1,
    404,
    "",
    "404",
    "false",
    "failed",
    "A_ERROR",
    "text",
    "Error: x",
  );
  const { record } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      scalar,
      tie("record"),
      fc.array(fc.oneof(scalar, tie("record")), { maxLength: 2 }),
    ),
    record: fc.dictionary(name, tie("value"), { minKeys: 1, maxKeys: 3 }),
  }));
  // A name without quotes takes the way that has no shortcut.
  const agrees = (value) =>
    recogniseFailure(text(value), "act") === recogniseFailure(text(value).replace(/"(\w+)"/, "$1"), "act");
  fc.assert(fc.property(record, agrees), { seed: 1, numRuns: 5000 });
});

test("the reader of printed values agrees with JSON, and takes any text", () => {
  const value = fc.dictionary(fc.string(), fc.oneof(fc.string(), fc.integer(), fc.boolean(), fc.array(fc.integer())));
  fc.assert(
    fc.property(value, (each) => void expect(readPrinted(text(each))).toEqual(JSON.parse(text(each)))),
    { seed: 1 },
  );
  const noise = fc.string({ unit: fc.constantFrom(..."{}[]()'\"\\:=, a1") });
  fc.assert(
    fc.property(noise, (each) => readPrinted(each) !== undefined),
    { seed: 1, numRuns: 2000 },
  );
});

test.each(["{", "[{", "{'a':", '{"result":', " ", "a(b=", "\n", ":"])("survives %j without end", (unit) => {
  expect(recogniseFailure(unit.repeat(500_000), "act")).toBeUndefined();
});
