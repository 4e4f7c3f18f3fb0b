export { CompositeChart as default } from "@mantine/charts";
