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
import { byteAt, joins, normalizedStarts, normalizedTrie, prefix, rawStarts, rawTrie, wholeSlots } from './setup'
import { characters, toUtf8, widthOf, words } from './utf8'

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

/** Where one of two bytes is next, or `to`. */
function nextOf(bytes: i32, from: usize, to: usize): usize {
  for (; from < to; from += 16) {
    const block = v128.load(from)
    const found = i8x16.bitmask(
      v128.or(i8x16.eq(block, i8x16.splat(i8(bytes))), i8x16.eq(block, i8x16.splat(i8(bytes >> 8)))),
    )
    if (found !== 0) return min(from + ctz<u32>(found), to)
  }
  return to
}

/** Finds the leftmost token of a trie, and there the longest. Returns where it starts, or `to`. */
function findToken(trie: usize, starts: i32, from: usize, to: usize): usize {
  if (trie === 0) return to
  for (foundEnd = 0; from < to; from++) {
    if (starts !== -1) from = nextOf(starts, from, to)
    if (from === to) break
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

/**
 * The next character beyond ASCII that no merge joins to the one before, or `to`. In a script that the vocabulary hardly
 * knows that is nearly each, and the cache has far fewer characters to learn than words.
 */
function nextSeam(from: usize, to: usize): usize {
  for (from += widthOf(byteAt(from)); from < to; from += widthOf(byteAt(from)))
    if (byteAt(from) >= 0x80 && byteAt(joins + ((byteAt(from - 1) << 8) | byteAt(from))) === 0) break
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
    const mayCut = byteAt(end - 1) >= 0x80 && wholeSlots === 0
    while (from < end) {
      const cut = mayCut ? nextSeam(from, end) : end
      const count = encodePiece(from, cut, out)
      if (count === -1) return 0
      out += count << 2
      from = cut
    }
  }
  return out
}

function encodeRound(isRaw: bool, from: usize, to: usize, out: usize): usize {
  while (from < to) {
    const found = findToken(isRaw ? rawTrie : normalizedTrie, isRaw ? rawStarts : normalizedStarts, from, to)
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
