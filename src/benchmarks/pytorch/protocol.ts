// The calls that llm_data_torch answers.

export interface Sent {
  data: ArrayLike<number | bigint>
  dims: number[]
  type: string
}

/** A number for each row and position. It may lack the last position. */
export interface Matrix extends Sent {
  data: ArrayLike<number>
}

export interface SentBatch {
  fields: Record<string, unknown>
  /** The name of the field that has each role. */
  roles: Record<string, string>
  /** A `tuple` has as many parts as the loader's `columns` name. */
  form: 'named' | 'pair' | 'named pair' | 'tuple' | 'tensor'
}

export interface Description {
  device: string
  hardware: string | null
  version: string
  positions: number | null
  /** Ids that stand for a picture or a sound. */
  placeholders: number[]
  /** transformers' name for its attention kernel. */
  attention: string | null
  hasEncoder: boolean
  /** It is a module alone, whose config has `use_cache` on. */
  hasCache: boolean
  /** It came with a loss or a step of the user's. */
  hasFunction: boolean
}

export interface Arithmetic {
  device: string
  precision: string
  weights: string
}

export interface Held extends Arithmetic {
  /** The greatest output at each position, without its sign. */
  sizes: Matrix
  /** It gives one score for each row, as a reward model does. */
  scoresRows: boolean
  /** It chooses among scores, as a mixture of experts does. */
  routes: boolean
}

export interface LossReading {
  loss: number
  /** No gradient of it would reach a weight. */
  isCutOff: boolean
  /** Otherwise they are the head's own, which the model may cap or scale before its loss. */
  hasFinalLogits: boolean
  isStep: boolean
  /** The part that balances experts. */
  auxiliary: number
  /** The summed cross-entropy against each matrix of targets. */
  sums: number[]
  /** Each position's target, as gradient.py reads it. Left out where no gradient can be had. */
  trained?: Matrix
  /** Left out too where the loss is not computed from the logits that the module returns. */
  weighing?: { weights: Matrix; slopes: Matrix }
}

export interface Calls {
  describe(request: never): Description
  prepare(request: { trains: boolean; size?: number[]; batch?: SentBatch }): Arithmetic & {
    hasLoss: boolean
    /** Null for a step of the user's, and for a forward pass. */
    optimizer: string | null
  }
  steps(request: { most: number }): number[]
  peak(request: object): number | null
  hold(request: { batch: SentBatch; shape: number[]; evaluates: boolean; uses_cache: boolean }): Held
  compare(request: { fields: Record<string, Sent>; embeds_only?: boolean; rolls?: number[] }): Matrix
  /** Null if there is no loss, or no logits. */
  loss(request: { targets: Sent }): LossReading | null
}
