import { useQuery } from "@tanstack/react-query";
import { DEFAULT_SETTINGS, getSettings, type Settings } from "../../api/settings.ts";
import { callApi } from "./client.ts";
import { useSession } from "./session.tsx";

/** The project's settings, for display; the defaults until they have loaded. Cheap enough for every row of a table. */
export function useSettings(): Settings {
  const projectId = useSession().project?.id;
  const { data } = useQuery({
    queryKey: [projectId, "settings"],
    queryFn: () => callApi(getSettings),
    enabled: projectId !== undefined,
    staleTime: 60_000,
  });
  return data ?? DEFAULT_SETTINGS;
}
