/** Far above the error of adding up scores, and far below any difference that a score can mean. */
export const TOLERANCE = 1e-9;

/** `value > boundary`, where a value that only floating point tips over the boundary lies on it. */
export function isAbove(value: number, boundary: number): boolean {
  return value - boundary > TOLERANCE;
}

export function isBelow(value: number, boundary: number): boolean {
  return isAbove(boundary, value);
}
