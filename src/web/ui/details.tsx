import { Fragment, type ReactNode } from "react";
import classes from "./ui.module.css";

/** Names and their values, in two columns. Those with no value are left out. */
export function Details({ items }: { items: Record<string, ReactNode> }): ReactNode {
  const given = Object.entries(items).filter(([, value]) => value || value === 0);
  return (
    <dl className={classes.details}>
      {given.map(([name, value]) => (
        <Fragment key={name}>
          <dt>{name}</dt>
          <dd>{value}</dd>
        </Fragment>
      ))}
    </dl>
  );
}
