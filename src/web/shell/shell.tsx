import { Stack } from "@mantine/core";
import { Outlet, useLocation } from "@tanstack/react-router";
import { type ReactNode, useEffect } from "react";
import { useSession } from "../api/session.tsx";
import { PageHeader } from "../ui/page-header.tsx";
import { Slot } from "../ui/slot.tsx";
import { useGo } from "../ui/url.ts";
import classes from "./shell.module.css";
import { Sidebar } from "./sidebar.tsx";

function ToSignIn(): ReactNode {
  const go = useGo();
  useEffect(() => {
    const { pathname, search } = window.location;
    const next = pathname + search;
    if (pathname !== "/sign-in") go("/sign-in", { next: next === "/" ? undefined : next }, { replace: true });
  }, [go]);
  return null;
}

function NoProject(): ReactNode {
  const { projects } = useSession();
  return (
    <>
      <PageHeader title="No project">
        {projects.length > 0
          ? "This link leads to a project that you are not a member of. Ask its owner for an invitation."
          : "You are not a member of any project yet."}
      </PageHeader>
      <Slot name="noProject" props={{}} />
    </>
  );
}

/** The frame around every page that needs a signed-in user. */
export function Shell(): ReactNode {
  const { user, project } = useSession();
  const pathname = useLocation({ select: (location) => location.pathname });
  if (!user) return <ToSignIn />;
  return (
    <div className={classes.shell} key={project?.id}>
      <a className={classes.skip} href="#page">
        Skip to the page
      </a>
      <Sidebar pathname={pathname} />
      <Stack component="main" id="page" tabIndex={-1} className={classes.page}>
        {project && <Slot name="banner" props={{}} />}
        {project ? <Outlet /> : <NoProject />}
      </Stack>
    </div>
  );
}
