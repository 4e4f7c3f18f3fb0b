/** Operations that make the server call an address, or that store one to call later. */
const CALLS_OUT = [
  /^(POST|PUT|PATCH) \/providers/,
  /^POST \/(suites\/\{id\}\/)?runs$/,
  /^(POST|PUT|PATCH) .*(destination|webhook|\/test$)/,
  /oidc/,
];
/** The rest of the run needs the project, and the provider that stands on loopback. */
const ENDS_THE_RUN = /^DELETE \/(project|providers\/\{id\})$/;
/** Any operation that takes such a field is left out too, so that a new route is safe before anyone lists it. */
const ADDRESS_FIELD = /"(\w*(url|uri|host|webhook|endpoint)s?|target|destinations?)":\{|"format":"uri"/i;

function isLeftOut(name, { requestBody, parameters = [] }) {
  const takes = JSON.stringify([requestBody, parameters.map((each) => ({ [each.name]: each.schema }))]);
  return CALLS_OUT.some((pattern) => pattern.test(name)) || ENDS_THE_RUN.test(name) || ADDRESS_FIELD.test(takes);
}

/** Splits the document's operations into those that may be tried, as a document, and the names of the others. */
export function inScope(document) {
  const leftOut = [];
  const paths = {};
  for (const [path, operations] of Object.entries(document.paths)) {
    for (const [method, operation] of Object.entries(operations)) {
      const name = `${method.toUpperCase()} ${path.replace("/api/v1", "")}`;
      if (isLeftOut(name, operation)) leftOut.push(name);
      else paths[path] = { ...paths[path], [method]: structuredClone(operation) };
    }
  }
  return { document: { ...document, paths }, leftOut };
}

/** Lets each path parameter also be the id of something that exists, or nearly every request would end in 404. */
export async function withRealIds({ paths }, server) {
  for (const [path, operations] of Object.entries(paths)) {
    let filled = "";
    for (const [, list, name] of path.replace("/api/v1", "").matchAll(/([^{]+)\/\{(\w+)\}/g)) {
      const { body } = await server.request("GET", filled + list);
      const ids = (body.items ?? []).slice(0, 10).flatMap((item) => item[name] ?? item.id ?? []);
      if (ids.length === 0) break;
      filled += `${list}/${encodeURIComponent(ids[0])}`;
      for (const { parameters } of Object.values(operations)) {
        const parameter = parameters.find((each) => each.in === "path" && each.name === name);
        parameter.schema = { anyOf: [{ type: "string", enum: ids.map(String) }, parameter.schema] };
      }
    }
  }
}
