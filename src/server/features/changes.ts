import { getMarkers } from "../../api/changes.ts";
import { markers } from "../../services/changes/markers.ts";
import type { Feature } from "../feature.ts";
import { route } from "../route.ts";

export const changes: Feature = {
  routes: [route(getMarkers, async ({ app, project, query }) => ({ markers: await markers(app, project, query) }))],
};
