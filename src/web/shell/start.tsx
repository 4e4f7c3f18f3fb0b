import "@mantine/core/styles.css";
import "@mantine/charts/styles.css";
import "@mantine/notifications/styles.css";
import "./global.css";
import { MantineProvider } from "@mantine/core";
import { Notifications } from "@mantine/notifications";
import { QueryCache, QueryClient, QueryClientProvider } from "@tanstack/react-query";
import { RouterProvider } from "@tanstack/react-router";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { ApiError } from "../api/client.ts";
import { SESSION_KEY } from "../api/session.tsx";
import { FeaturesContext } from "../ui/slot.tsx";
import { FEATURES } from "./features.ts";
import { router } from "./router.tsx";
import { cssVariables, theme } from "./theme.ts";

const queries: QueryClient = new QueryClient({
  queryCache: new QueryCache({
    onError: (error, query) => {
      const signedOut = error instanceof ApiError && error.status === 401 && query.queryKey !== SESSION_KEY;
      if (signedOut) void queries.invalidateQueries({ queryKey: SESSION_KEY });
    },
  }),
  defaultOptions: {
    // The server is often on this machine, so the browser being offline says nothing.
    mutations: { networkMode: "always" },
    queries: {
      networkMode: "always",
      retry: (failures, error) => failures < 1 && error instanceof ApiError && [0, 502, 503].includes(error.status),
    },
  },
});

createRoot(document.getElementById("root") as HTMLElement).render(
  <StrictMode>
    <MantineProvider theme={theme} cssVariablesResolver={cssVariables} defaultColorScheme="auto">
      <Notifications position="bottom-right" limit={3} />
      <QueryClientProvider client={queries}>
        <FeaturesContext value={FEATURES}>
          <RouterProvider router={router} />
        </FeaturesContext>
      </QueryClientProvider>
    </MantineProvider>
  </StrictMode>,
);
