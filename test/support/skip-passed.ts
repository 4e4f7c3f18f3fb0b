import { readFileSync } from "node:fs";
import { TestRunner } from "vitest";

const report = JSON.parse(readFileSync(process.env.MARKSHEET_TEST_PASSED, "utf8"));

const testsIn = (task) => (task.type === "test" ? [task] : task.tasks.flatMap(testsIn));
const titlesOf = (task) => (task.suite ? [...titlesOf(task.suite), task.name] : [task.name]);

function skip(task) {
  task.mode = "skip";
  task.tasks?.forEach(skip);
}

function hasPassed(test) {
  const results = report.testResults.find(({ name }) => name === test.file.filepath)?.assertionResults ?? [];
  const titles = titlesOf(test).join("\n");
  const namesakes = results.filter(({ ancestorTitles, title }) => [...ancestorTitles, title].join("\n") === titles);
  return namesakes.length > 0 && namesakes.every(({ status }) => status === "passed");
}

const isDone = (group) => group.flatMap(testsIn).every((test) => test.mode !== "run" || hasPassed(test));

/**
 * Skips the tests that an earlier run's report shows as passed. The tests of one `describe` often build on each other,
 * as do those outside any, so each such group is skipped whole or not at all.
 */
export default class SkipPassed extends TestRunner {
  onCollected(files) {
    for (const file of files.filter(({ result }) => result?.state !== "fail")) {
      const loose = file.tasks.filter(({ type }) => type === "test");
      const blocks = file.tasks.filter(({ type }) => type === "suite").map((block) => [block]);
      for (const group of [loose, ...blocks].filter(isDone)) group.forEach(skip);
      if (file.tasks.length > 0 && isDone(file.tasks)) skip(file);
    }
  }
}
