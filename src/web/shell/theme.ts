import { type CSSVariablesResolver, createTheme } from "@mantine/core";

export const theme = createTheme({
  primaryColor: "indigo",
  primaryShade: 8,
  defaultRadius: 6,
  respectReducedMotion: true,
  cursorType: "pointer",
  fontFamily: 'system-ui, -apple-system, "Segoe UI", Roboto, "Helvetica Neue", Arial, sans-serif',
  fontSizes: { xs: "0.75rem", sm: "0.84375rem", md: "0.9375rem", lg: "1.0625rem", xl: "1.25rem" },
  headings: {
    fontWeight: "620",
    sizes: {
      h1: { fontSize: "1.375rem", lineHeight: "1.35" },
      h2: { fontSize: "0.9375rem", lineHeight: "1.4" },
      h3: { fontSize: "0.84375rem", lineHeight: "1.4" },
    },
  },
  colors: {
    dark: [
      "#e3e5ea",
      "#c3c7d0",
      "#a0a6b2",
      "#7c828f",
      "#3b404b",
      "#2e323b",
      "#23262e",
      "#1a1c22",
      "#14161b",
      "#0f1014",
    ],
  },
  components: {
    Text: { defaultProps: { size: "sm" } },
    Anchor: { defaultProps: { inherit: true } },
    Badge: { defaultProps: { variant: "light", radius: "sm" }, styles: { root: { textTransform: "none" } } },
    Button: { styles: { root: { fontWeight: 550 } } },
    Card: { defaultProps: { withBorder: true, radius: 8, bg: "var(--mantine-color-body)" } },
    SegmentedControl: { defaultProps: { withItemsBorders: false } },
    Paper: { defaultProps: { radius: 8 } },
    Tooltip: { defaultProps: { multiline: true, maw: 320, events: { hover: true, focus: true, touch: true } } },
    Modal: { defaultProps: { closeButtonProps: { "aria-label": "Close" } }, styles: { title: { fontWeight: 620 } } },
    Drawer: { defaultProps: { closeButtonProps: { "aria-label": "Close" } }, styles: { title: { fontWeight: 620 } } },
    // As a <header> it would be a second banner landmark.
    ModalHeader: { defaultProps: { component: "div" } },
    Notification: { styles: { description: { color: "var(--mantine-color-text)" } } },
    InputClearButton: { defaultProps: { "aria-label": "Clear" } },
  },
});

/** Mantine's own shades of these colours miss AA contrast, as text and under white text. */
const READABLE = {
  red: "#b42323",
  orange: "#a3400a",
  yellow: "#7d5400",
  green: "#1d6b30",
  teal: "#066649",
  blue: "#155c9e",
};

function shades(variants: string[], shade: (name: string, readable: string) => string): Record<string, string> {
  return Object.fromEntries(
    Object.entries(READABLE).flatMap(([name, readable]) =>
      variants.map((variant) => [`--mantine-color-${name}-${variant}`, shade(name, readable)]),
    ),
  );
}

const filled = {
  ...shades(["filled"], (_, readable) => readable),
  ...shades(["filled-hover"], (_, readable) => `color-mix(in srgb, ${readable}, black 12%)`),
};

/** The `--app-*` variables are the surfaces, lines and chart colours for pages' own CSS. */
export const cssVariables: CSSVariablesResolver = () => ({
  variables: {},
  light: {
    ...filled,
    ...shades(["text", "light-color", "outline"], (_, readable) => readable),
    "--mantine-color-text": "#1b1e25",
    "--mantine-color-dimmed": "#5a6170",
    "--mantine-color-placeholder": "#6b7280",
    "--mantine-color-error": READABLE.red,
    "--app-canvas": "#f7f8fa",
    "--app-subtle": "#f1f3f6",
    "--app-selected": "#edf1ff",
    "--app-line": "#e2e5ea",
    "--app-series-1": "#4263eb",
    "--app-series-2": "#0c8f6a",
    "--app-series-3": "#d9690c",
    "--app-series-4": "#ae3ec9",
    "--app-series-5": "#697180",
  },
  dark: {
    ...filled,
    ...shades(["text", "outline"], (name) => `var(--mantine-color-${name}-4)`),
    ...shades(["light"], (name) => `color-mix(in srgb, var(--mantine-color-${name}-6) 16%, #1a1c22)`),
    ...shades(["light-hover"], (name) => `color-mix(in srgb, var(--mantine-color-${name}-6) 24%, #1a1c22)`),
    ...shades(["light-color"], (name) => `var(--mantine-color-${name}-3)`),
    "--mantine-color-anchor": "var(--mantine-color-indigo-3)",
    "--mantine-color-placeholder": "#9097a4",
    "--mantine-color-error": "var(--mantine-color-red-4)",
    "--app-canvas": "#14161b",
    "--app-subtle": "#23262e",
    "--app-selected": "#242b47",
    "--app-line": "#2c3039",
    "--app-series-1": "#859bff",
    "--app-series-2": "#38d9a9",
    "--app-series-3": "#ffa94d",
    "--app-series-4": "#e599f7",
    "--app-series-5": "#a0a6b2",
  },
});
