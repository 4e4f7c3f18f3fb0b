import { insertProject, projectById } from "../../store/projects.ts";
import { NO_PROJECT } from "../../store/store.ts";
import type { Feature } from "../feature.ts";

export const access: Feature = {
  async start(app) {
    if (!app.config.adminKey) return;
    await app.store.write(NO_PROJECT, async (tx) => {
      if (await projectById(tx, "default")) return;
      await insertProject(tx, { id: "default", name: "default", demo: false, createdAt: app.now() });
    });
  },
};
