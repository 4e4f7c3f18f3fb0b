import { config } from "zod";

// The content security policy forbids eval, which Zod tries as soon as a schema is built. So the app loads after this.
config({ jitless: true });
void import("./shell/start.tsx");
