/** Printable ASCII after one slash. Browsers read `//host` and `/\host` as another site. */
const LOCAL_PATH = /^\/(?![/\\])[!-~]{0,2000}$/;

/** Where to go after signing in: `path` if it stays on this server, else the first page. */
export function localPath(path: unknown): string {
  return typeof path === "string" && LOCAL_PATH.test(path) ? path : "/";
}
