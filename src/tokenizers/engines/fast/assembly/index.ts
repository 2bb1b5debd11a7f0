// The fast engine's inner loops, in AssemblyScript. The build compiles them to ../kernel.wasm, which ../kernel.ts runs.
import {
  FACTS,
  HAND_OVER,
  NO_TOKEN,
  PREFIX_BARE,
  PREFIX_EVERY,
  PREFIX_FIRST,
  REFUSED,
  SPACED,
  SPACED_INSIDE,
  WITH_ADDED,
} from '../bits'
import { encodePiece } from './cache'
import { setFree } from './merge'
import { pieceEnd, takeUnknownClass } from './scanners'
import { byteAt, normalizedTrie, prefix, rawTrie } from './setup'
import { characters, toUtf8, words } from './utf8'

export { setCache } from './cache'
export * from './setup'

export function firstFree(): usize {
  return __heap_base
}

// Of the document at hand, and of the added token that was last found in it.
let start: usize = 0
let flags = 0
let foundId = 0
let foundEnd: usize = 0

/** Finds the leftmost token of a trie, and there the longest. Returns where it starts, or `to`. */
function findToken(trie: usize, from: usize, to: usize): usize {
  if (trie === 0) return to
  for (foundEnd = 0; from < to; from++) {
    let at = from
    for (let node = load<u32>(trie + (byteAt(from) << 2)); node !== 0;) {
      const address = trie + (node << 2)
      if (load<u32>(address) !== byteAt(at)) {
        node = load<u32>(address, 12)
        continue
      }
      at++
      if (load<i32>(address, 4) !== NO_TOKEN) {
        foundId = load<i32>(address, 4)
        foundEnd = at
      }
      node = at < to ? load<u32>(address, 8) : 0
    }
    if (foundEnd !== 0) break
  }
  return from
}

/** Like the next, it returns the end of the ids that it wrote to `out`, or 0 to refuse the document. */
function encodeStretch(from: usize, to: usize, out: usize): usize {
  const isBare = byteAt(from) !== 0x20 && (prefix === PREFIX_BARE || (prefix === PREFIX_FIRST && from === start))
  if (isBare || prefix === PREFIX_EVERY) {
    flags |= from === start ? SPACED : SPACED_INSIDE
    // That byte belongs to a token that is done with, or is spare.
    store<u8>(--from, 0x20)
  }
  while (from < to) {
    const end = pieceEnd(from, to)
    const count = encodePiece(from, end, out)
    if (count === -1) return 0
    out += count << 2
    from = end
  }
  return out
}

function encodeRound(isRaw: bool, from: usize, to: usize, out: usize): usize {
  while (from < to) {
    const found = findToken(isRaw ? rawTrie : normalizedTrie, from, to)
    const id = foundId
    const end = foundEnd
    if (found > from) out = isRaw ? encodeRound(false, from, found, out) : encodeStretch(from, found, out)
    if (found === to || out === 0) break
    if (id === HAND_OVER) return 0
    flags |= WITH_ADDED
    store<i32>(out, id)
    out += 4
    from = end
  }
  return out
}

/**
 * Encodes `count` documents, which lie back to back in UTF-16 at `text`. At `facts`, each has its length, and gets
 * its `FACTS`. `bytes` has room for the longest in UTF-8, `ids` for all ids, and memory from `free` on is unused.
 */
export function encode(text: usize, facts: usize, count: i32, bytes: usize, ids: usize, free: usize): void {
  setFree(free)
  start = bytes + 1
  for (let i = 0, out = ids; i < count; i++, facts += FACTS * 4) {
    const length = load<usize>(facts) << 1
    const end = toUtf8(text, text + length, start)
    text += length
    flags = 0
    const after: usize = end === 0 ? 0 : encodeRound(true, start, end, out)
    if (takeUnknownClass() || after === 0) flags = REFUSED
    else out = after
    store<usize>(facts, (out - ids) >> 2)
    store<i32>(facts, flags, 4)
    store<u32>(facts, words, 8)
    store<u32>(facts, characters, 12)
    store<usize>(facts, end - start, 16)
  }
}
