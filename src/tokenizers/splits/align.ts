// Finds the tokens of a lossy tokenizer in their text. Another case or Unicode form of a character is still that character.
import { isSpace } from '../../core/text.js'
import type { Spans } from './spans.js'

/** Stands for an unknown token in what the tokens spell. It is a noncharacter. */
export const UNKNOWN = '\uFDD0'

/** After a replacement of up to `MOST_REPLACED` characters, so many must agree again. */
const [AGREEING, MOST_REPLACED] = [4, 3]

/** A text without whitespace, case or composed characters. For each unit, where its character starts in the original. */
interface Folded {
  text: string
  origins: number[]
}

const foldedPoints = new Map<number, string>()

/** Takes spans in what the tokens spell, and gives them in the text. */
export function align(text: string, spelled: Spans): Spans {
  const [source, own] = [fold(text), fold(spelled.text)]
  const matches = matchUnits(source, own)
  /** For each index of what is spelled, the stretch of the text that it stands for, or -1. */
  const [from, to] = [new Int32Array(spelled.text.length).fill(-1), new Int32Array(spelled.text.length).fill(-1)]
  const lost = new Uint8Array(text.length).fill(1)
  const endOf = (at: number): number => at + (text.codePointAt(at)! > 0xffff ? 2 : 1)
  function link(index: number, at: number): void {
    if (from[index] === -1) from[index] = at
    to[index] = Math.max(to[index]!, endOf(at))
    lost[at] = lost[endOf(at) - 1] = 0
  }
  const isMatched = new Uint8Array(source.text.length)
  matches.forEach((match, unit) => {
    if (match === -1) return
    isMatched[match] = 1
    link(own.origins[unit]!, source.origins[match]!)
  })
  source.origins.forEach((at, unit) => isMatched[unit] || lost.fill(1, at, endOf(at)))

  function linkSpace(index: number, at: number): void {
    const unit = spelled.text.charCodeAt(index)
    if (from[index] === -1 && lost[at] === 1 && isSpace(unit) && unit === text.charCodeAt(at)) link(index, at)
  }
  for (let i = from.length - 1; i >= 0; i--) linkSpace(i, (from[i + 1] ?? text.length) - 1)
  for (let i = 0; i < from.length; i++) linkSpace(i, to[i - 1] ?? 0)

  const { starts, ends } = spelled
  for (let token = 0, reached = 0; token < starts.length; token++) {
    let [start, end] = [-1, reached]
    for (let i = starts[token]!; i < ends[token]!; i++) {
      if (start === -1) start = from[i] ?? -1
      end = Math.max(end, to[i] ?? -1)
    }
    starts[token] = start === -1 ? reached : Math.max(start, starts[token - 1] ?? 0)
    ends[token] = reached = end
  }
  return { ...spelled, text, lost }
}

function fold(text: string): Folded {
  const [parts, origins]: [string[], number[]] = [[], []]
  for (let at = 0; at < text.length; at++) {
    const point = text.codePointAt(at)!
    const part = foldedPoints.get(point) ?? foldPoint(point)
    parts.push(part)
    for (let i = 0; i < part.length; i++) origins.push(at)
    if (point > 0xffff) at++
  }
  // Normalising may reorder the marks on a letter.
  const ordered = parts.join('').replace(/(?:(?=[\0-\uffff])\p{M}){2,}/gu, (marks, at: number) => {
    const sorted = Array.from(marks, (mark, i) => [mark, origins[at + i]!] as const).sort(
      ([a], [b]) => a.charCodeAt(0) - b.charCodeAt(0),
    )
    sorted.forEach(([, origin], i) => (origins[at + i] = origin))
    return sorted.map(([mark]) => mark).join('')
  })
  return { text: ordered, origins }
}

function foldPoint(point: number): string {
  const plain = String.fromCodePoint(point).normalize('NFKD').toLowerCase().replace('ς', 'σ').replaceAll(' ', '')
  const folded = isSpace(point) ? '' : plain
  foldedPoints.set(point, folded)
  return folded
}

/** For each unit that is spelled, its index in the source, or -1. Mostly the source only has more. */
function matchUnits({ text: source }: Folded, { text: own }: Folded): Int32Array {
  const matches = new Int32Array(own.length).fill(-1)
  /** Where each unit was found last, so that no stretch is searched twice for it. */
  const found = new Map<string, number>()
  let unknownsLeft = own.split(UNKNOWN).length - 1
  for (let [at, i] = [0, 0]; i < own.length && at < source.length; i++) {
    const unit = own[i]!
    if (unit === UNKNOWN) {
      unknownsLeft--
      // Unless it is the rest of a character or a word, it stands for at least one.
      if (own[i - 1] !== UNKNOWN && source.length - at > own.length - i - 1 - unknownsLeft) at++
      continue
    }
    if (source[at] !== unit) {
      const replaced = own[i - 1] === UNKNOWN ? undefined : replacementAt(source, at, own, i)
      if (replaced) [at, i] = [at + replaced[0], i + replaced[1]]
      else {
        if ((found.get(unit) ?? -1) < at) found.set(unit, source.indexOf(unit, at) >>> 0)
        // A leap that leaves too little for the rest is a wrong one.
        if (source.length - found.get(unit)! < own.length - i - unknownsLeft) continue
        at = found.get(unit)!
      }
    }
    matches[i] = at++
  }
  return matches
}

/** The fewest units to skip in each, for the two to agree again. */
function replacementAt(source: string, at: number, own: string, i: number): [number, number] | undefined {
  for (let skipped = 1; skipped <= 2 * MOST_REPLACED; skipped++) {
    for (let added = Math.max(0, skipped - MOST_REPLACED); added <= Math.min(skipped, MOST_REPLACED); added++) {
      if (own[i + added - 1] === UNKNOWN) break
      const next = own.slice(i + added, i + added + AGREEING)
      if (next.length === AGREEING && source.startsWith(next, at + skipped - added)) return [skipped - added, added]
    }
  }
  return undefined
}
