// What the server takes and returns. Keep it in step with workbench_api.py, lexicon_api.py and schemas.py.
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
  removed: boolean;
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
  orphaned: Entry[];
}

export interface Collection {
  id: number;
  name: string;
  /** This and the next two are numbers of rows. */
  size: number;
  stale: number;
  reviewed: number;
}

/** How many reviews left the model's entities unchanged: of all reviews, and of the most recent. */
export interface Agreement {
  count: number;
  agreed: number;
  recent: number;
  recent_agreed: number;
}

export interface Workspace {
  /** Positive. It rises with every change. */
  revision: number;
  /** The revision at which the dictionary last changed. */
  lexicon_revision: number;
  model: string;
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
  problem: string | null;
  reviews: Agreement;
  is_export: boolean;
  /** Shell commands that retrain the model and serve the result. */
  commands: string[];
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

export interface Suggestion {
  word: string;
  type: string;
  occurrences: number;
  score: number;
  /** Entries with a similar spelling, of which the word may be an alias. */
  near: { word: string; id?: string; name: string; similarity: number }[];
}

/** How an edit would change the model's entities in one text. */
export interface Effect {
  /** Null for a reviewed text that is not in the current collection. */
  number: number | null;
  text: string;
  before: Entity[];
  after: Entity[];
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
  replaced?: Entry[];
}

/** Parameters that are undefined or empty are not sent. */
export type Query = Record<string, string | number | boolean | number[] | undefined>;

type Search = { search?: string; offset?: number | string; limit?: number };
type RowFilters = { type?: string; below?: string; reviewed?: string; group?: string; order?: string };
type Upload = { name: string; sheet?: string };
type ImportOptions = { type?: string; columns?: string; strength?: string; new_type?: string; dry_run: boolean };
type Empty = Record<string, never>;

/** Each JSON route, as a function from its query and body to its reply. */
export interface Routes {
  "GET workspace": () => Workspace;
  "POST columns": (query: Upload, file: File) => FileDescription;
  "POST collections": (query: Upload & { field?: string }, file: File) => { id: number };
  [route: `DELETE collections/${number}`]: () => Empty;
  [route: `GET collections/${number}/rows`]: (query: Search & RowFilters) => { total: number; rows: Row[] };
  [route: `GET collections/${number}/counts`]: (query: Search) => { total: number; counts: Count[] };
  [route: `GET collections/${number}/suggestions`]: () => Suggestion[];
  "DELETE suggestions": (query: { word: string; type: string }) => Empty;
  "GET rows": (query: { id: number[] }) => Row[];
  [route: `PUT rows/${number}/review`]: (query: Empty, review: { entities: TypedSpan[]; seen: TypedSpan[] }) => Row;
  [route: `DELETE rows/${number}/review`]: () => Row;
  "POST preview": (query: { collection?: number; offset: number }, change: LexiconChange) => Preview;
  "GET lexicon": (query: Search) => Entry[];
  "PATCH lexicon": (query: Empty, change: LexiconChange) => Edited;
  "POST lexicon/import": (query: Upload & ImportOptions, file: File) => Imported;
  "POST lexicon/undo": () => Edited;
}
