import { getChanges, getMarkers } from "../../api/changes.ts";
import { whatChanged } from "../../services/changes/changes.ts";
import { markers } from "../../services/changes/markers.ts";
import type { Feature } from "../feature.ts";
import { route } from "../route.ts";

export const changes: Feature = {
  routes: [
    route(getChanges, ({ app, project, query }) => whatChanged(app, project, query)),
    route(getMarkers, async ({ app, project, query }) => ({ markers: await markers(app, project, query) })),
  ],
};
