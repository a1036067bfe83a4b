// What the server takes and returns. Keep it in step with the modules named *_api.py.
// It declares only what the page needs, and the browser never loads it.

/** Half-open, in code points. */
export interface Span {
  start: number;
  end: number;
}

export interface TypedSpan extends Span {
  entity_group: string;
}

export interface Entity extends TypedSpan {
  word: string;
  score: number;
  id?: string;
  /** The standard name. */
  name?: string;
  /** Replaces `id` and `name` if the word has several ids. */
  ids?: string[];
  names?: string[];
  /** Only if the linker guessed its id. */
  link_score?: number;
  context?: string[];
}

/** An error or a remark. messages.json has the wording of its code. */
export interface Coded {
  code?: string;
  values?: Record<string, unknown>;
  file?: string | null;
  line?: number | null;
}

/** What an entity means in one text, whatever the dictionary says. */
export interface Detail extends TypedSpan {
  id?: string;
  name?: string;
  context?: string[];
}

export interface Review {
  entities: TypedSpan[];
  seen: TypedSpan[];
  details: Detail[];
}

export interface WholeReview {
  id: number;
  text: string;
  entities: TypedSpan[];
  details: Detail[];
  is_held_out: boolean;
}

/** One text of a collection. */
export interface Row {
  id: number;
  /** Its position in the file, from 1. */
  number: number;
  text: string;
  entities: Entity[];
  reviewed: boolean;
  /** Whether it is waiting to be tagged. */
  stale: boolean;
  /** The short ones of its other columns. */
  cells: string[];
  /** Whether it is in the random sample. */
  is_drawn: boolean;
}

export type Strength = "curated" | "force" | "block" | "bulk";

/** A dictionary entry. The routes under `/lexicon` omit fields that are empty or false. */
export interface Entry {
  word: string;
  type: string;
  strength: Strength;
  id?: string;
  /** The standard name, of which `word` is an alias. */
  name?: string;
  /** Whether `word` is a regular expression. */
  pattern?: boolean;
  /** With null, the dictionary decides. */
  match_case?: boolean | null;
}

export interface NewEntry extends Entry {
  /** Allows a type that the model lacks. */
  new_type: boolean;
}

export interface LexiconChange {
  add?: NewEntry[];
  remove?: Entry[];
}

/** The first entry of an edit, and how many entries the edit has. */
export interface EditSummary extends Required<Entry> {
  action: string;
  count: number;
  /** Then `word` is the name of the table. */
  is_table: boolean;
}

export interface Imported {
  read: number;
  added: number;
  entries: Entry[];
  table: string;
  replaced: boolean;
  removed: number;
  renamed: number;
  recoded: number;
  remarks?: Coded[];
}

export interface Table {
  name: string;
  entries: number;
  types: string[];
}

export interface Collection {
  id: number;
  name: string;
  sheet: string | null;
  /** This and the next two are numbers of rows. */
  size: number;
  stale: number;
  reviewed: number;
}

/** How many reviews left the model's entities unchanged. */
export interface Agreement {
  count: number;
  agreed: number;
}

export interface Workspace {
  model: string | null;
  /** The models that the page has made. Null if the server was given its model. */
  projects: string[] | null;
  training: { failure?: Coded; stage?: string; done?: number; total?: number; seconds_left?: number | null } | null;
  has_candidate: boolean;
  has_previous: boolean;
  /** Whether verdicts make a new model in seconds, which is then used without asking. */
  learns_in_seconds: boolean;
  cannot_learn: Coded | null;
  /** It rises with every change, and is 0 while there is no model. */
  revision: number;
  /** The revision at which the dictionary last changed. */
  lexicon_revision: number;
  /** Where the server keeps texts and reviews. */
  file: string;
  /** The types that entities can have. */
  types: string[];
  /** The types of entries that the model reads. */
  lexicon_types: string[];
  /** Whether the model uses curated and bulk entries. Force and block work with every model. */
  takes_evidence: boolean;
  /** Newest first. */
  collections: Collection[];
  /** Why tagging has stopped. */
  coded_problem: Coded | null;
  reviews: Agreement;
  cue_types: string[];
  has_ids: boolean;
  max_file_bytes: number;
  /** The edit that Undo would take back. */
  last_edit: EditSummary | null;
  /** The edit that was just taken back. */
  undone: EditSummary | null;
}

export interface FileDescription {
  sheets: string[];
  sheet: string | null;
  /** The first rows, or none for plain text. */
  rows: string[][];
  /** Their numbers in the file. */
  lines: number[];
  /** The index of the row that seems to be the header. */
  header: number;
  /** The column of the texts, if the server can tell. */
  field: string | null;
}

export interface Count {
  type: string;
  id: string;
  /** The standard name, or else the commonest spelling. */
  name: string;
  mentions: number;
  texts: number;
  variants: string;
  possible_ids: string;
  context?: string;
  /** The value of the `group` filter that finds its rows. */
  group: string;
}

/** Names against groups. A row has a name, its type, its id, its total and a cell for each group. */
export interface Breakdown {
  header: string[];
  rows: [string, string, string, number, ...(number | null)[]][];
}

export interface Concept {
  id?: string;
  name: string;
  /** The linker's probability. */
  similarity?: number;
}

export interface Name {
  word: string;
  type: string;
}

export interface Suggestion extends Name {
  occurrences: number;
  /** What the word may be an alias of. */
  near: Concept[];
}

export interface Uncoded extends Name {
  mentions: number;
  near: Concept[];
}

export interface Share {
  value: number;
  low: number;
  high: number;
}

export interface Quality {
  texts: number;
  precision: Share | null;
  recall: Share | null;
}

/** The optional fields are there only if some review could tell which model is better. */
export interface Comparison {
  texts: number;
  changed: number;
  effects: Effect[];
  old?: { f1: number };
  new?: { f1: number };
  interval?: [number, number];
  fixed?: number[];
  broken?: number[];
}

/** The files for a new model. `found` counts the names that occur in the texts. */
export interface Draft {
  tables: { name: string; entries: number; types: Record<string, number>; examples: string[]; found: number | null }[];
  texts: { name: string; size: number; examples: string[] } | null;
  labels: Labels[];
  /** Of training. Empty while there is too little to train on. */
  seconds: { quick?: number; thorough?: number };
}

/** How an edit would change the model's entities in one text. */
export interface Effect {
  /** Null for a reviewed text that is not in the current collection. */
  number: number | null;
  text: string;
  before: Entity[];
  after: Entity[];
  changes: string[];
  /** "breaks" and "fixes" compare the new entities with the text's review. */
  verdict: "breaks" | "fixes" | "changes";
}

/** One part of a preview. The numbers count texts, and reviewed texts are tried first. */
export interface Preview {
  total: number;
  reviews: number;
  /** In this part and the earlier ones. It is the `offset` of the next part. */
  tried: number;
  effects: Effect[];
}

interface Edited {
  entries: Entry[];
  remarks?: Coded[];
}

/** Parameters that are undefined or empty are not sent. */
export type Query = Record<string, string | number | boolean | number[] | undefined>;

type Labels = { name: string; size: number; types: Record<string, number> };
type Search = { search?: string; offset?: number | string; limit?: number };
type RowFilters = { type?: string; word?: string; below?: string; reviewed?: string; group?: string; order?: string };
type Upload = { name: string; sheet?: string; header?: string };
export type TextsQuery = Upload & { field?: string };
export type TableQuery = Upload & { type?: string; columns?: string };
type ImportOptions = { strength?: string; table?: string; new_type?: string };
type DryRun = { dry_run?: boolean };
type Link = { link: boolean };
type Part = { collection?: number; offset: number };
type Empty = Record<string, never>;
type OfCollection<Name extends string> = `GET collections/${number}/${Name}`;

/** Each JSON route, as a function from its query and body to its reply. */
export interface Routes {
  "GET workspace": () => Partial<Workspace>;
  "POST columns": (query: Upload, file: File) => FileDescription;
  "POST collections": (query: TextsQuery & DryRun, file: File) => { id: number; size?: number; texts?: string[] };
  [route: `DELETE collections/${number}`]: () => Empty;
  [route: OfCollection<"rows">]: (query: Search & RowFilters) => { total: number; rows: Row[] };
  [route: OfCollection<"order">]: (query: Search & RowFilters) => number[];
  [route: OfCollection<"counts">]: (query: Search & Link) => { total: number; counts: Count[] };
  [route: OfCollection<"columns">]: () => string[];
  [route: OfCollection<"breakdown">]: (query: Link & { by: string }) => Breakdown;
  [route: OfCollection<"quality">]: () => Quality;
  [route: OfCollection<"suggestions">]: (query: Search & { min_score: number }) => Suggestion[];
  [route: OfCollection<"uncoded">]: (query: Search) => { mentions: number; coded: number; names: Uncoded[] };
  "GET rows": (query: Link & { id: number[] }) => Row[];
  [route: `PUT rows/${number}/review`]: (query: Link, review: Review) => Row;
  [route: `DELETE rows/${number}/review`]: () => { withdrawn: WholeReview | null };
  "GET reviews/list": (query: Search) => { total: number; reviews: WholeReview[] };
  [route: `DELETE reviews/${number}`]: () => { withdrawn: WholeReview };
  "PUT reviews": (query: Empty, review: WholeReview) => Empty;

  "POST preview": (query: Part, change: LexiconChange) => Preview;
  "GET preview": (query: Part) => Preview;
  "GET lexicon": (query: Search & { cues?: boolean }) => Entry[];
  "PATCH lexicon": (query: Empty, change: LexiconChange) => Edited;
  "GET lexicon/near": (query: { word: string; type: string }) => Concept[];
  "POST lexicon/reject": (query: Empty, name: Name) => Edited;
  "POST lexicon/import": (query: TableQuery & ImportOptions & DryRun, file: File) => Imported;
  "GET lexicon/tables": () => Table[];
  "DELETE lexicon/tables": (query: DryRun & { name: string }) => { entries: number; remarks?: Coded[] };
  "PUT lexicon/cues": (query: Empty, cues: { types: string[] }) => { types: string[] };
  "POST lexicon/undo": () => Edited;

  "GET draft": () => Draft;
  "POST draft/names": (query: TableQuery & DryRun, file: File) => { read: number; entries: Entry[] };
  "POST draft/texts": (query: TextsQuery, file: File) => Empty;
  "POST draft/labels": (query: Upload & DryRun & { complete?: string }, file: File) => Labels;
  "DELETE draft": (query: { part: string; name: string }) => Empty;
  "POST projects": (query: { recipe: string }) => { name: string };
  "PUT projects/current": (query: { name: string }) => Empty;
  "POST training": (query: { collection?: number; after_verdicts?: boolean }) => Empty;
  "POST training/resume": () => Empty;
  "DELETE training": () => Empty;
  "GET candidate": () => Comparison;
  "DELETE candidate": () => Empty;
  "PUT model": (query: { to: "candidate" | "previous" }) => Empty;
}
