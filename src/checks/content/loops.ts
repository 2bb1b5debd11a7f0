import { isInCode } from './quoted.js'

export interface Loop {
  index: number
  /** What repeats. */
  unit: string
  times: number
}

const SHORTEST = 300
const PROBE = 16
const IS_COMMON = Uint8Array.from({ length: 256 }, (_, unit) =>
  Number(' etaoinsrhldcum'.includes(String.fromCharCode(unit))),
)
/** How many later places of a probe are tried as the start of the next round. */
const TRIES = 16
/** A unit of this length need come only four times, where a shorter must come ten times. */
const LONG_UNIT = 100

/** A loop counts if it is half of its text or this long, or if an answer ends in it. */
const LONG_LOOP = 2000
const LONGEST_UNIT = { answer: 1000, document: 300 }

type Kind = keyof typeof LONGEST_UNIT

/** A stretch that says the same over and over, as a model does that has lost its way. */
export function findLoop(text: string, kind: Kind): Loop | undefined {
  if (text.length < SHORTEST) return undefined
  const loop = findRepeats(text, kind)
  if (loop || kind !== 'answer' || !text.includes('12. ')) return loop
  // The items of a list may differ in nothing but their numbers.
  const listed = findRepeats(text.replace(/^\d+\. /gm, ''), kind)
  return listed && { ...listed, index: Math.max(0, text.indexOf(listed.unit.split('\n').at(-1)!, listed.index)) }
}

function findRepeats(text: string, kind: Kind): Loop | undefined {
  const needed = Math.max(SHORTEST, Math.min(text.length >> 1, LONG_LOOP))
  const reach = Math.min(LONGEST_UNIT[kind], text.length >> 2) + PROBE
  // Only a few places are looked at, so close that one lies in the first two thirds of any loop that is long enough.
  const stride = Math.floor((needed * 2) / 3)
  for (let at = stride - 1; at + 2 * PROBE < text.length; at += stride) {
    const loop = loopAt(text, at, reach, needed)
    if (loop && isDegenerate(loop, text, kind)) return loop
    if (loop) at = Math.max(at, endOf(loop) - stride)
  }
  if (kind !== 'answer' || needed === SHORTEST) return undefined
  const last = loopAt(text, text.length - SHORTEST, SHORTEST - 2 * PROBE, SHORTEST)
  return last && isToTheEnd(last, text) && isDegenerate(last, text, kind) ? last : undefined
}

/** The loop that holds an index, if it is `needed` long and the text there comes again within `reach`. */
function loopAt(text: string, near: number, reach: number, needed: number): Loop | undefined {
  let at = near
  // A search stops at each place of its first character, so that had better be a rare one.
  while (at < near + PROBE && at + 1 < text.length && IS_COMMON[text.charCodeAt(at) & 0xff] === 1) at++
  const ahead = text.slice(at, at + reach)
  const probe = ahead.slice(0, PROBE)
  for (let tries = 0, period = 0; tries < TRIES && (period = ahead.indexOf(probe, period + 1)) !== -1; tries++) {
    let [from, to] = [at, at + period]
    while (from > 0 && text.charCodeAt(from - 1) === text.charCodeAt(from - 1 + period)) from--
    while (to < text.length && text.charCodeAt(to) === text.charCodeAt(to - period)) to++
    if (to - from >= needed)
      return { index: from, unit: text.slice(from, from + period), times: Math.floor((to - from) / period) }
  }
  return undefined
}

function endOf({ index, unit, times }: Loop): number {
  return index + times * unit.length
}

function isToTheEnd(loop: Loop, text: string): boolean {
  return endOf(loop) + loop.unit.length >= text.trimEnd().length
}

function isDegenerate(loop: Loop, text: string, kind: Kind): boolean {
  const { index, unit, times } = loop
  if (times < (unit.length < LONG_UNIT ? 10 : 4)) return false
  // Rules, tables and zeros repeat by nature, but no answer ends in a thousand of them.
  const letters = unit.match(/[\p{L}\p{M}]/gu) ?? []
  const hasWords =
    kind === 'answer'
      ? letters.length > 0 && unit.length > 1
      : new Set(letters).size > 2 && letters.length * 2 > unit.length
  if (!hasWords && !(kind === 'answer' && isToTheEnd(loop, text) && (index === 0 || times * unit.length >= 1000)))
    return false
  return !isInCode(text, index + unit.length)
}
