/** A part of a text that no output may show. */
export interface PrivateMatch {
  /** Completes "it holds …": `a GitHub token`. */
  kind: string
  /** UTF-16 indexes. */
  from: number
  to: number
}

export const NO_MATCH: readonly PrivateMatch[] = []
