// A report may be any file that a user named, so nothing in it is taken to have its type.

export type Row = Record<string, unknown>;

export const isRow = (value: unknown): value is Row =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
export const rowOf = (value: unknown): Row => (isRow(value) ? value : {});
export const rowsOf = (value: unknown): Row[] => listOf(value).filter(isRow);
export const textOf = (value: unknown) => (typeof value === "string" ? value : "");
export const numberOf = (value: unknown) => (typeof value === "number" ? value : undefined);

export const sumOf = (values: number[]) => values.reduce((sum, value) => sum + value, 0);
export const highestOf = (values: number[]) => values.reduce((a, b) => Math.max(a, b), -Infinity);
export const lowestOf = (values: number[]) => values.reduce((a, b) => Math.min(a, b), Infinity);
