// What the HTML report shows beside a check's verdict. All of it is plain JSON, and part of the format of report.json.
import type { Location } from './location.js'

export type View = TextView | Chart

/** It holds the user's text or tokens, so `redact` leaves it out. */
export type TextView = ConversationsView | BatchView | PredictionsView | SplitsView

/** It holds only figures, and names that the test's own code gave. */
export type Chart = BarsChart | HistogramChart | LinesChart

export function isChart(view: View): view is Chart {
  return view.kind === 'bars' || view.kind === 'histogram' || view.kind === 'lines'
}

interface Titled {
  title: string
  /** How the rows were chosen, or what was left out. */
  note?: string
}

/** A finding's mark on a row. */
export interface Fault {
  code: string
  /** The index of the token, or of the turn. Absent for a fault of the whole row. */
  at?: number
  /** Where several in a row are wrong: the index after the last. */
  to?: number
  isWarning?: true
}

export interface Turn {
  /** `system`, `user`, `assistant`, `tool`, or whatever the data says. */
  role: string
  text: string
}

export interface ConversationsView extends Titled {
  kind: 'conversations'
  /** How many there were in all. */
  total: number
  rows: { location: Location; rounds: number; turns: Turn[]; faults?: Fault[] }[]
}

/** Stands for the id of a token that is part of a secret or of personal data. */
export const HIDDEN_ID = -(2 ** 31)

/** What a token adds to decoded text: `text`, or where that is not whole characters, its `bytes`. */
export interface Piece {
  id: number
  /** Neither is there without a tokenizer, or for an id that it lacks. */
  text?: string
  bytes?: number[]
  special?: true
}

/** `t` is trained, `m` masked, `p` padding, and `u` a token of a batch that says nothing of its loss. */
export type Mark = 't' | 'm' | 'p' | 'u'

export interface BatchRow {
  location: Location
  /** `chosen` or `rejected`. */
  side?: string
  /** Indexes into `pieces`, as `packIndexes` writes them. */
  tokens: string
  /** Runs that cover the tokens. */
  marks: [mark: Mark, length: number][]
  /** From `prompt_input_ids`, without padding, packed like `tokens`. Otherwise the prompt is what precedes the first trained token. */
  prompt?: string
  /** Only where the labels that count are not the trained tokens themselves: those labels, packed like `tokens`. */
  answer?: string
  /** Where packed documents start, after the first. */
  documents?: number[]
  faults?: Fault[]
}

export interface BatchView extends Titled {
  kind: 'batch'
  /** How many rows were read. */
  total: number
  /** Each distinct token once. */
  pieces: Piece[]
  rows: BatchRow[]
}

export interface PredictionRow {
  location: Location
  /** Text, or a conversation without its last answer. */
  input: string | Turn[]
  target?: string
  prediction?: string
  score?: number
  explanation?: string
  /** Where rows were sampled by score, the third that this one belongs to. */
  band?: 'worst' | 'middle' | 'best'
}

export interface PredictionsView extends Titled {
  kind: 'predictions'
  total: number
  rows: PredictionRow[]
}

/** One text, as each tokenizer splits it. */
export interface SplitsView extends Titled {
  kind: 'splits'
  text: string
  splits: { name: string; pieces: Piece[] }[]
}

/** A limit, drawn across a chart. */
export interface Line {
  label: string
  value: number
}

export interface BarsChart extends Titled {
  kind: 'bars'
  unit: string
  /** In the order to draw. `stands` marks the candidate, or a bar that is over the limit. */
  bars: { label: string; value: number; stands?: 'candidate' | 'over' }[]
  line?: Line
}

/** From `from` up to, but not including, `to`. */
export interface Bin {
  from: number
  to: number
  count: number
  /** It gathers the few values that lie far from the rest, and is not drawn to scale. */
  isOutlying?: true
}

export interface HistogramChart extends Titled {
  kind: 'histogram'
  /** Of the values, and of the counts. */
  unit: string
  counted: string
  bins: Bin[]
  line?: Line
}

export interface LinesChart extends Titled {
  kind: 'lines'
  x: string
  y: string
  /** `steps` spaces the x values evenly, as suits batch sizes. */
  scale: 'linear' | 'steps'
  series: { name: string; points: [x: number, y: number][] }[]
  /** Each y holds for a window, from the x before it, or from 0, up to its own. */
  isWindowed?: true
  /** On the y axis, as is `mean`. */
  line?: Line
  mean?: number
}
