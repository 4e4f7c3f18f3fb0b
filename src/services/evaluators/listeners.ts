import { deleteGrades } from "../../store/evaluators/grades.ts";
import type { Listeners } from "../hooks.ts";

export const evaluatorListeners: Listeners = {
  async ingested(_app, tx, _project, { conversations }) {
    // A grade was for the text that an answer had before.
    const rewritten = conversations.flatMap((each) => each.rewritten);
    if (rewritten.length > 0) await deleteGrades(tx, rewritten);
  },

  textErased: (_app, tx, _project, { answerKeys, cause }) =>
    deleteGrades(tx, answerKeys, cause === "personal" ? "all" : "ungraded"),

  answersDeleted: (_app, tx, _project, { answerKeys }) => deleteGrades(tx, answerKeys),
};
