import { modelVocabulary, partsOfMerge, type Definition } from '../../files/tokenizer-json.js'
import { BYTE_CHARACTERS } from '../../spelling.js'
import { HASH_FACTOR, PAIR_FACTOR } from './bits.js'
import { META_SPACE, type Plan } from './plan.js'
import { characterClasses } from './unicode.js'

/** A vocabulary and its merges in typed arrays, which reach worker threads without a copy. */
export interface Tables {
  plan: Plan
  classes: Uint8Array
  /** Open addressing, four numbers to a slot: left id + 1, right id, rank, and the id that they make. */
  merges: Int32Array
  /** A bit for the top 20 of each merge's hash. Most pairs are no merge, and this is small enough for the CPU's cache. */
  mayMerge: Uint8Array
  /** The token of each byte, or -1. */
  byteIds: Int32Array
  /** For SentencePiece: the token of each code point plus 1, or 0. */
  characterIds: Int32Array
  joinsSpace: Uint8Array
  /** By the last byte of one token and the first of the next: whether any merge joins two such. */
  joins: Uint8Array
  /** For `ignoreMerges`: the bytes of all tokens back to back, where each id's start, and the ids plus 1 by `hashBytes`. */
  whole: { bytes: Uint8Array; starts: Int32Array; slots: Int32Array } | undefined
}

/** More tokens or merges than this would need longer hashes. */
const MOST = 2 ** 21
/** As the decoder reads one, which lets a plus sign pass. */
export const BYTE_TOKEN = /^<0x([\dA-Fa-f+][\dA-Fa-f])>$/

// Both give 23 bits, and assembly/merge.ts works them out in the same way.

function hashPair(left: number, right: number): number {
  return Math.imul(Math.imul(left, PAIR_FACTOR) ^ right, HASH_FACTOR) >>> 9
}

function hashBytes(bytes: Uint8Array, from: number, to: number): number {
  let hash = 1
  for (let i = from; i < to; i++) hash = Math.imul(hash ^ bytes[i]!, HASH_FACTOR)
  return hash >>> 9
}

/** The byte that a character of a byte-level vocabulary stands for, or -1. */
const BYTE_OF = new Int16Array(0x10000).fill(-1)
for (const [byte, character] of BYTE_CHARACTERS.entries()) BYTE_OF[character.charCodeAt(0)] = byte

const spelled = (piece: string): Buffer => Buffer.from(piece.replaceAll(META_SPACE, ' '))
const sharedInts = (length: number): Int32Array => new Int32Array(new SharedArrayBuffer(length * 4))
const sharedBytes = (length: number): Uint8Array => new Uint8Array(new SharedArrayBuffer(length))
const slotsFor = (count: number): number => 2 ** Math.ceil(Math.log2(count * 2 + 2))

/** Undefined for a vocabulary with anything odd about it, which stays with the reference engine. */
export function buildTables(definition: Definition, plan: Plan): Tables | undefined {
  const vocabulary = new Map(modelVocabulary(definition))
  const pairs = definition.model.merges ?? []
  const isSentencePiece = plan.cutting.by === 'spaces'
  let size = 0
  for (const id of vocabulary.values()) size = Math.max(size, id + 1)
  if (!(size < MOST) || pairs.length >= MOST) return undefined

  const merges = sharedInts(slotsFor(pairs.length) * 4)
  const mask = merges.length / 4 - 1
  const [mayMerge, joinsSpace, joins] = [sharedBytes(1 << 17), sharedBytes(256), sharedBytes(1 << 16)]
  for (let rank = 0; rank < pairs.length; rank++) {
    const pair = partsOfMerge(pairs[rank]!)
    const first = pair[0]
    const second = pair[1]
    const left = vocabulary.get(first)
    const right = vocabulary.get(second)
    const made = vocabulary.get(first + second)
    if (left === undefined || right === undefined || made === undefined || !first || !second) return undefined
    // The reference engine may take this for the header of merges.txt, and skip it.
    if (first.startsWith('#version')) return undefined
    if (isSentencePiece) {
      if (BYTE_TOKEN.test(first) || BYTE_TOKEN.test(second) || BYTE_TOKEN.test(first + second)) return undefined
      if (second.charCodeAt(0) >= 0x80) joins[(spelled(first).at(-1)! << 8) | spelled(second)[0]!] = 1
      if (second.startsWith(META_SPACE)) joinsSpace[first.endsWith(META_SPACE) ? 0x20 : Buffer.from(first).at(-1)!] = 1
    } else joins[(BYTE_OF[first.charCodeAt(first.length - 1)]! << 8) | BYTE_OF[second.charCodeAt(0)]!] = 1
    const hash = hashPair(left, right)
    mayMerge[hash >>> 6]! |= 1 << ((hash >>> 3) & 7)
    let slot = hash & mask
    // Of a pair that is listed twice, the reference engine keeps the later rank.
    while (merges[slot * 4] !== 0 && (merges[slot * 4] !== left + 1 || merges[slot * 4 + 1] !== right))
      slot = (slot + 1) & mask
    merges[slot * 4] = left + 1
    merges[slot * 4 + 1] = right
    merges[slot * 4 + 2] = rank
    merges[slot * 4 + 3] = made
  }

  const byteIds = sharedInts(256).map((_, byte) => {
    const name = isSentencePiece ? `<0x${byte.toString(16).toUpperCase().padStart(2, '0')}>` : BYTE_CHARACTERS[byte]!
    return vocabulary.get(name) ?? -1
  })
  if (isSentencePiece && !vocabulary.has(META_SPACE)) return undefined
  const characterIds = isSentencePiece ? singleCharacters(vocabulary) : sharedInts(0)
  const whole = plan.ignoreMerges ? wholeTokens(vocabulary, size) : undefined
  return { plan, classes: characterClasses(), merges, mayMerge, byteIds, characterIds, joinsSpace, joins, whole }
}

function singleCharacters(vocabulary: Map<string, number>): Int32Array {
  const ids = new Map<number, number>()
  for (const [token, id] of vocabulary) {
    const point = token.codePointAt(0) ?? 0
    if (token.length === (point > 0xffff ? 2 : 1)) ids.set(point, id)
  }
  ids.set(0x20, vocabulary.get(META_SPACE)!)
  const table = sharedInts([...ids.keys()].reduce((most, point) => Math.max(most, point)) + 1)
  for (const [point, id] of ids) table[point] = id + 1
  return table
}

function wholeTokens(vocabulary: Map<string, number>, size: number): Tables['whole'] {
  const tokens = Array.from({ length: size }, () => '')
  for (const [token, id] of vocabulary) tokens[id] = token
  const bytes = sharedBytes(tokens.reduce((sum, { length }) => sum + length, 0))
  const [starts, slots] = [sharedInts(size + 1), sharedInts(slotsFor(size))]
  for (const [id, token] of tokens.entries()) {
    const start = starts[id]!
    let isSpelled = token !== ''
    for (let i = 0; i < token.length; i++) {
      isSpelled &&= BYTE_OF[token.charCodeAt(i)] !== -1
      bytes[start + i] = BYTE_OF[token.charCodeAt(i)]!
    }
    starts[id + 1] = start + token.length
    if (!isSpelled) continue
    let slot = hashBytes(bytes, start, start + token.length) & (slots.length - 1)
    while (slots[slot] !== 0) slot = (slot + 1) & (slots.length - 1)
    slots[slot] = id + 1
  }
  return { bytes, starts, slots }
}
