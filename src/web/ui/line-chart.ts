export { LineChart as default } from "@mantine/charts";
