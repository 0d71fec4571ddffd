// What the server sends, for the type checker alone. Ids stay below 2^53, so they are safe as numbers.

export interface Field {
  name: string; type: string; null: boolean; numeric: boolean; index: boolean; unique: boolean;
}
export interface Definition { name: string; kind: string; rules: string[]; fields: Field[] }
export type Cell = { text: string; cut?: boolean } | null;
/** An entity that is not alive has null. */
export type Names = Record<number, string | null | undefined>;
export interface Value { type: Definition; cells: Cell[] }
export interface End { id: number; cells?: Cell[]; components?: string[]; children?: number }
export interface Problem { message: string; offset?: number }
export type Shade = number | string | null;

export interface World { name: string; write: boolean; entities: number; types: (Definition & { rows: number })[] }
export interface Page {
  sql: string; columns: Field[]; skip: number; rows: { cells: Cell[]; components?: string[] }[]; more: boolean;
  names: Names;
}
export interface Edges { type: Definition; skip: number; total: number; ends: End[]; names: Names }
export interface Plot {
  total: number; every: number; skipped: number; ids: number[]; x: number[]; y: number[]; shades?: Shade[];
}

export interface Snapshot { name: string; time: string }
export interface Series { snapshots: string[]; lastAlive?: string; fields: Record<string, Cell[] | undefined> }
export interface TypeChanges { type: string; added: number; changed: number; removed: number }
export interface Change {
  type: string; from: number; to: number; old: Cell[] | null; new: Cell[] | null; fields: string[];
}
export interface ChangeList { types: Record<string, Definition>; rows: Change[]; oldNames: Names; newNames: Names }
export interface RevertReport extends ChangeList { counts: TypeChanges[]; digest: string; undo?: string }

/** The answer of each route that reads. */
export interface Answers {
  world: World;
  resources: { records: Value[]; names: Names };
  rows: Page;
  count: { rows: number; more: boolean };
  entity: { id: number; records: Value[]; names: Names; sides: { relation: string; side: string }[] };
  edges: Edges;
  plot: Plot;
  colour: string;
  names: string[];
  snapshots: Snapshot[];
  series: Series;
  diff: TypeChanges[];
  changes: ChangeList & { skip: number; more: boolean };
}

/** The answer of each route that writes. */
export interface Writes { field: object; snapshot: object; revert: RevertReport }
