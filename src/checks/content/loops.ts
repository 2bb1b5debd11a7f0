import { isInCode } from './quoted.js'

export interface Loop {
  index: number
  /** What repeats. */
  unit: string
  times: number
}

const SHORTEST = 300
const PROBE = 16
/** How many later places of a probe are tried as the start of the next round. */
const TRIES = 4
/** A unit of this length need come only four times, where a shorter must come ten times. */
const LONG_UNIT = 100

/** A loop counts if it is this share of its text, or this long. Web pages and code repeat themselves more than answers do. */
const LIMITS = {
  answer: { share: 1 / 4, length: 1000, longestUnit: 1000 },
  document: { share: 1 / 2, length: 2000, longestUnit: 300 },
}

/** A stretch that says the same over and over, as a model does that has lost its way. */
export function findLoop(text: string, kind: keyof typeof LIMITS): Loop | undefined {
  if (text.length < SHORTEST) return undefined
  const loop = findRepeats(text, kind)
  if (loop || kind !== 'answer' || !text.includes('\n12. ')) return loop
  // The items of a list may differ in nothing but their numbers.
  const listed = findRepeats(text.replace(/^\d+\. /gm, ''), kind)
  return listed && { ...listed, index: Math.max(0, text.indexOf(listed.unit.split('\n').at(-1)!, listed.index)) }
}

function findRepeats(text: string, kind: keyof typeof LIMITS): Loop | undefined {
  const { share, length, longestUnit } = LIMITS[kind]
  const needed = Math.max(SHORTEST, Math.min(text.length * share, length))
  const reach = Math.min(longestUnit, text.length / 4) + PROBE
  // Only a few places are looked at, so close that one lies in the first two thirds of any loop that is long enough.
  const stride = Math.floor((needed * 2) / 3)
  for (let at = stride - 1; at + PROBE < text.length; at += stride) {
    const ahead = text.slice(at, at + reach)
    const probe = ahead.slice(0, PROBE)
    for (let tries = 0, period = 0; tries < TRIES && (period = ahead.indexOf(probe, period + 1)) !== -1; tries++) {
      let [from, to] = [at, at + period]
      while (from > 0 && text.charCodeAt(from - 1) === text.charCodeAt(from - 1 + period)) from--
      while (text.charCodeAt(to) === text.charCodeAt(to - period)) to++
      if (to - from < needed) continue
      const loop = { index: from, unit: text.slice(from, from + period), times: Math.floor((to - from) / period) }
      if (isDegenerate(loop, text, kind)) return loop
      at = Math.max(at, to - stride)
      break
    }
  }
  return undefined
}

function isDegenerate({ index, unit, times }: Loop, text: string, kind: keyof typeof LIMITS): boolean {
  if (times < (unit.length < LONG_UNIT ? 10 : 4)) return false
  const isToTheEnd = index + (times + 1) * unit.length >= text.trimEnd().length
  // Rules, tables and zeros repeat by nature, but no answer ends in a thousand of them.
  const hasWords = /\p{L}/u.test(unit) && unit.length > 1
  if (!hasWords && !(kind === 'answer' && isToTheEnd && (index === 0 || times * unit.length >= 1000))) return false
  return !isInCode(text, index + unit.length)
}
