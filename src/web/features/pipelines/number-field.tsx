import { NumberInput, type NumberInputProps } from "@mantine/core";
import { type ReactNode, useState } from "react";

type NumberFieldProps = Omit<NumberInputProps, "value" | "onChange"> & {
  value: number;
  onChange: (value: number) => void;
};

/** A required number. It keeps what is half typed, such as "0.", to itself. */
export function NumberField({ value, onChange, ...props }: NumberFieldProps): ReactNode {
  const [text, setText] = useState<number | string>(value);
  const change = (typed: number | string): void => {
    setText(typed);
    if (typed !== "" && Number.isFinite(Number(typed))) onChange(Number(typed));
  };
  return <NumberInput min={0} hideControls required withAsterisk={false} {...props} value={text} onChange={change} />;
}
