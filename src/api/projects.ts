import { z } from "zod";
import { name, time } from "./common.ts";
import { endpoint } from "./endpoint.ts";

const projectView = z.object({ id: z.string(), name: z.string(), demo: z.boolean(), createdAt: time });
export type ProjectView = z.output<typeof projectView>;

export const createProject = endpoint({
  method: "POST",
  path: "/projects",
  summary: "Create a project, as an owner or admin of another or with the admin key",
  access: "user",
  body: z.object({ name }),
  response: projectView.extend({
    key: z.string().optional().describe("For the admin key alone: the new project's first key, with the scope manage."),
  }),
  status: 201,
});

export const getProject = endpoint({
  method: "GET",
  path: "/project",
  summary: "Get the project of the call",
  access: ["ingest", "dashboards"],
  response: projectView,
});

export const renameProject = endpoint({
  method: "PATCH",
  path: "/project",
  summary: "Rename the project",
  access: "manage",
  body: z.object({ name }),
  response: projectView,
});

export const deleteProject = endpoint({
  method: "DELETE",
  path: "/project",
  summary: "Delete the project and all its data",
  access: "own",
  query: z.object({ confirm: z.string().max(100).describe("The project's id.") }),
});
