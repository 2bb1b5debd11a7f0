import { Finder, HAND_OVER, type Rounds } from './added.js'
import { withCache } from './cache.js'
import { countBytes } from './lanes.js'
import { createMerger } from './merge.js'
import { createScanner } from './scanners.js'
import type { Tables } from './tables.js'

/** Documents as UTF-8. Each has one spare byte in front of it, and the last has `SLACK` after it. */
export interface Job {
  bytes: Uint8Array
  ends: Int32Array
}

export interface Done {
  /** Of all documents, back to back. */
  ids: Int32Array
  /** Five numbers for each document: the end of its ids, its flags, and its words, characters and bytes. */
  facts: Int32Array
}

export const FACTS = 5

/** It has no ids, and the reference engine must take it. */
export const REFUSED = 1
/** A space was put in front of its start, or in front of a later stretch. */
export const SPACED = 2
export const SPACED_INSIDE = 4
export const WITH_ADDED = 8

export type Kernel = (job: Job) => Done

const USUAL_IDS = 1 << 20

/** The encoder itself, the same in every thread. It writes into the job's bytes. */
export function createKernel(tables: Tables, rounds: Rounds): Kernel {
  const { prefix, cutting } = tables.plan
  const scanner = createScanner(cutting, tables.classes, tables.joinsSpace)
  const { next } = scanner
  const encodePiece = withCache(createMerger(tables))
  const finders = rounds.map((texts) => new Finder(texts))
  const usual = new Int32Array(USUAL_IDS)
  let [start, flags] = [0, 0]

  /** Like the next, it returns the end of the ids in `out`, or -1 to refuse the document. */
  function encodeText(bytes: Buffer, view: DataView, from: number, to: number, out: Int32Array, at: number): number {
    while (from < to && at !== -1) {
      const end = next(bytes, view, from, to)
      at = encodePiece(bytes, view, from, end, out, at)
      from = end
    }
    return at
  }

  function encodeRound(
    round: number,
    bytes: Buffer,
    view: DataView,
    from: number,
    to: number,
    out: Int32Array,
    at: number,
  ): number {
    if (round === finders.length) {
      const isBare = bytes[from] !== 0x20 && (prefix === 'bare' || (prefix === 'first' && from === start))
      if (isBare || prefix === 'every') {
        flags |= from === start ? SPACED : SPACED_INSIDE
        // That byte belongs to a token that is done with, or is the spare one.
        bytes[--from] = 0x20
      }
      return encodeText(bytes, view, from, to, out, at)
    }
    const finder = finders[round]!
    while (from < to) {
      const found = finder.find(bytes, from, to)
      if (found > from) at = encodeRound(round + 1, bytes, view, from, found, out, at)
      if (found === to || at === -1) break
      if (finder.id === HAND_OVER) return -1
      flags |= WITH_ADDED
      out[at++] = finder.id
      from = finder.end
    }
    return at
  }

  return ({ bytes: { buffer, byteOffset, length }, ends }) => {
    const [bytes, view] = [Buffer.from(buffer, byteOffset, length), new DataView(buffer, byteOffset, length)]
    // No byte gives more than one id, but the space after an added token of one byte gives another.
    const most = length * (prefix === 'none' ? 1 : 2)
    const out = most <= USUAL_IDS ? usual : new Int32Array(most)
    const facts = new Int32Array(ends.length * FACTS)
    const counts = { words: 0, characters: 0, bytes: 0 }
    for (const finder of finders) finder.startJob()
    let count = 0
    for (let i = 0; i < ends.length; i++) {
      start = (i === 0 ? 0 : ends[i - 1]!) + 1
      flags = 0
      scanner.puzzled = false
      countBytes(bytes, view, start, ends[i]!, counts)
      const after = encodeRound(0, bytes, view, start, ends[i]!, out, count)
      if (after === -1 || scanner.puzzled) flags = REFUSED
      else count = after
      facts[i * FACTS] = count
      facts[i * FACTS + 1] = flags
      facts[i * FACTS + 2] = counts.words
      facts[i * FACTS + 3] = counts.characters
      facts[i * FACTS + 4] = counts.bytes
    }
    return { ids: out.slice(0, count), facts }
  }
}
