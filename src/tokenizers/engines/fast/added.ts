import { byteLevelBytes } from '../../spelling.js'
import type { AddedToken } from '../reference-protocol.js'
import { HAND_OVER, NO_TOKEN } from './bits.js'
import { META_SPACE, type Plan } from './plan.js'
import { BYTE_TOKEN } from './tables.js'

/**
 * Texts with their ids: first those that are found in the raw text, then those that are found in what lies between.
 * `HAND_OVER` stands for the id of a text whose document the reference engine must take.
 */
export type Rounds = [raw: Map<string, number>, normalized: Map<string, number>]

/** Each token comes once. Undefined where one of them could match in a way that we cannot foresee. */
export function roundsOf(tokens: (AddedToken & { id: number })[], plan: Plan): Rounds | undefined {
  const rounds: Rounds = [new Map(), new Map()]
  for (const { content, id, special = false, normalized = !special, lstrip, rstrip, single_word } of tokens) {
    if (content === '') continue
    if (normalized && plan.nfc && content.normalize() !== content) return undefined
    const rewritten = normalized && plan.rewritesSpaces
    if (rewritten && (content.includes(' ') || content.includes(META_SPACE))) return undefined
    // Its id would decode to the normalised text, also where it stands for a byte.
    if (rewritten && BYTE_TOKEN.test(content)) return undefined
    // The decoder reads "é" as one byte, and "<0x41>" as another.
    const misread =
      plan.cutting.by === 'spaces'
        ? BYTE_TOKEN.test(content)
        : byteLevelBytes(content)?.equals(Buffer.from(content)) === false
    const isPlain = !(lstrip || rstrip || single_word || rewritten || misread)
    rounds[normalized ? 1 : 0].set(content, isPlain ? id : HAND_OVER)
  }
  for (const text of plan.unknown) rounds[1].set(text, HAND_OVER)
  return rounds
}

/**
 * The texts by their bytes. It starts with the node of each first byte. A node is the index of four numbers: its byte,
 * its id or `NO_TOKEN`, its first child and its next sibling. 0 is no node.
 */
export function toTrie(texts: Map<string, number>): Int32Array {
  const trie = Array.from({ length: 256 }, () => 0)
  for (const [text, id] of texts) {
    let node = 0
    for (const byte of Buffer.from(text)) {
      let link = node === 0 ? byte : node + 2
      while (trie[link] !== 0 && trie[trie[link]!] !== byte) link = trie[link]! + 3
      trie[link] ||= trie.push(byte, NO_TOKEN, 0, 0) - 4
      node = trie[link]!
    }
    trie[node + 1] = id
  }
  return Int32Array.from(trie)
}
