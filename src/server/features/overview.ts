import { getFilters, getOverview } from "../../api/overview.ts";
import { filterValues, overview as overviewOf } from "../../services/overview.ts";
import type { Feature } from "../feature.ts";
import { route } from "../route.ts";

export const overview: Feature = {
  routes: [
    route(getOverview, ({ app, project, query }) => overviewOf(app, project, query)),
    route(getFilters, ({ app, project }) => filterValues(app, project)),
  ],
};
