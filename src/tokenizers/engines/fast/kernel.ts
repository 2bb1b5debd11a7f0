import { Finder, HAND_OVER, type Rounds } from './added.js'
import { withCache } from './cache.js'
import { createMerger } from './merge.js'
import { createScanner } from './scanners.js'
import type { Tables } from './tables.js'

/** Documents as UTF-8. Each has one spare byte in front of it, and the last has `SLACK` after it. */
export interface Job {
  bytes: Uint8Array<ArrayBuffer>
  ends: Int32Array<ArrayBuffer>
}

export interface Done {
  /** Of all documents, back to back. */
  ids: Int32Array<ArrayBuffer>
  ends: Int32Array<ArrayBuffer>
  /** For each document, `PLAIN`, `WITH_ADDED` or `REFUSED`. A refused one has no ids. */
  outcomes: Uint8Array<ArrayBuffer>
}

export const PLAIN = 0
export const WITH_ADDED = 1
export const REFUSED = 2

export type Kernel = (job: Job) => Done

/** The encoder itself, the same in every thread. It writes into the job's bytes. */
export function createKernel(tables: Tables, rounds: Rounds): Kernel {
  const { prefix, cutting } = tables.plan
  const scanner = createScanner(cutting, tables.classes, tables.joinsSpace)
  const { next } = scanner
  const encodePiece = withCache(createMerger(tables))
  const finders = rounds.map((texts) => new Finder(texts))
  let outcome = PLAIN
  let scratch = new Int32Array(0)

  /** Like all that follow, it returns the end of the ids in `out`, or -1 to refuse the document. */
  function encodeText(
    bytes: Uint8Array,
    view: DataView,
    from: number,
    to: number,
    out: Int32Array,
    at: number,
  ): number {
    while (from < to && at !== -1) {
      const end = next(bytes, from, to)
      at = encodePiece(bytes, view, from, end, out, at)
      from = end
    }
    return at
  }

  return ({ bytes, ends }) => {
    const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length)
    // No byte gives more than one id, but the space after an added token of one byte gives another.
    const most = ends.at(-1)! * (prefix === 'none' ? 1 : 2) + 1
    const out = most <= scratch.length ? scratch : new Int32Array(Math.max(most, 1 << 20))
    if (out.length === 1 << 20) scratch = out
    let start = 0

    function encodeBetween(round: number, from: number, to: number, at: number): number {
      const finder = finders[round]
      if (!finder) {
        const bare = bytes[from] !== 0x20
        // The byte before belongs to a token that is done with, or is the spare one.
        if (prefix === 'every' || (bare && (prefix === 'bare' || (prefix === 'first' && from === start))))
          bytes[--from] = 0x20
        return encodeText(bytes, view, from, to, out, at)
      }
      while (from < to) {
        const found = finder.find(bytes, from, to)
        const { id, end } = finder
        if (found > from) at = encodeBetween(round + 1, from, found, at)
        if (found === to || at === -1) break
        if (id === HAND_OVER) return -1
        outcome = WITH_ADDED
        out[at++] = id
        from = end
      }
      return at
    }

    const [idEnds, outcomes] = [new Int32Array(ends.length), new Uint8Array(ends.length)]
    let count = 0
    for (let i = 0; i < ends.length; i++) {
      start = (i === 0 ? 0 : ends[i - 1]!) + 1
      outcome = PLAIN
      scanner.puzzled = false
      const after = encodeBetween(0, start, ends[i]!, count)
      if (after === -1 || scanner.puzzled) outcome = REFUSED
      else count = after
      outcomes[i] = outcome
      idEnds[i] = count
    }
    return { ids: out.slice(0, count), ends: idEnds, outcomes }
  }
}
