import { eraseCases } from "../../store/suites/suites.ts";
import type { Listeners } from "../hooks.ts";
import { defaultSets } from "./defaults.ts";
import { refuse } from "./refuse.ts";

export const suiteListeners: Listeners = {
  async textErased(_app, tx, project, { conversations, cause }) {
    // A case is meant to outlive its conversation.
    if (cause === "retention") return;
    const ids = conversations.map(({ id }) => id);
    await eraseCases(tx, project.key, "conversationId", ids);
  },

  async agentChanged(_app, tx, project, { changes: { defaults } }) {
    if (!defaults) return;
    const names = (await defaultSets(tx, project.key)).map(({ name }) => name);
    if (names.includes(defaults)) return;
    refuse([{ path: ["defaults"], message: `there is no set "${defaults}"; choose from ${names.join(", ")}` }]);
  },
};
