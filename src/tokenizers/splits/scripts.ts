import type { Spans } from './spans.js'
import { count, emptyTally, mergeTally, type SplitTally } from './tally.js'

/** What the characters of one Unicode script cost. */
export interface ScriptCost {
  characters: number
  tokens: number
  tokensPerCharacter: number
}

export const WRITTEN_SCRIPTS =
  `Latin Han Hangul Hiragana Katakana Cyrillic Arabic Devanagari Greek Hebrew Thai Bengali Tamil Telugu
  Gujarati Gurmukhi Kannada Malayalam Oriya Sinhala Myanmar Khmer Lao Tibetan Georgian Armenian Ethiopic Mongolian Thaana
  Syriac Nko Tifinagh Adlam Vai Cherokee Canadian_Aboriginal Bopomofo Yi Ol_Chiki Meetei_Mayek Javanese Balinese Coptic
  Braille`.split(/\s+/)
const NAMED = ['Common', ...WRITTEN_SCRIPTS, 'Inherited']
const SCRIPTS = [...NAMED, 'Other']
const [COMMON, INHERITED] = [0, SCRIPTS.indexOf('Inherited')]

/** Of one document: the counts by script, and the script at each index. */
const [characters, tokens] = [new Uint32Array(SCRIPTS.length), new Uint32Array(SCRIPTS.length)]
let scripts = new Uint8Array(0)
let known: { pattern: RegExp; byPoint: Uint8Array } | undefined

function scriptOf(point: number): number {
  const { pattern, byPoint } = (known ??= {
    pattern: new RegExp(`${NAMED.map((name) => `(\\p{Script=${name}})`).join('|')}|([^])`, 'u'),
    byPoint: new Uint8Array(0x110000),
  })
  return (byPoint[point] ||= pattern.exec(String.fromCodePoint(point))!.findLastIndex(Boolean)) - 1
}

/**
 * A token is charged to the first script in it that is not Common, and a combining mark has that of its base. A lost
 * character costs a token for each of its bytes.
 */
export function countScripts({ text, starts, ends, lost }: Spans, tally: SplitTally): void {
  characters.fill(0)
  tokens.fill(0)
  if (scripts.length < text.length) scripts = new Uint8Array(text.length)
  for (let at = 0, script = COMMON; at < text.length; at++) {
    const point = text.codePointAt(at)!
    const own = scriptOf(point)
    if (own !== INHERITED) script = own
    characters[(scripts[at] = script)]!++
    if (lost?.[at]) tokens[script]! += Buffer.byteLength(String.fromCodePoint(point))
    if (point > 0xffff) scripts[++at] = script
  }
  for (let i = 0; i < starts.length; i++) {
    let script = COMMON
    for (let at = starts[i]!, end = ends[i]!; at < end && script === COMMON; at++) script = scripts[at]!
    tokens[script]!++
  }
  SCRIPTS.forEach((name, script) => {
    if (characters[script]! > 0) count(tally, name, characters[script])
    if (tokens[script]! > 0) count(tally, `${name} tokens`, tokens[script])
  })
}

/** Over all of these corpora, with the script that has the most characters first. */
export function scriptCosts(tallies: SplitTally[]): Record<string, ScriptCost> {
  const all = emptyTally()
  for (const tally of tallies) mergeTally(all, tally)
  const costs = SCRIPTS.filter((name) => all.counts.has(name)).map((name): [string, ScriptCost] => {
    const [size, cost] = [all.counts.get(name)!, all.counts.get(`${name} tokens`) ?? 0]
    return [name, { characters: size, tokens: cost, tokensPerCharacter: cost / size }]
  })
  return Object.fromEntries(costs.sort(([, a], [, b]) => b.characters - a.characters))
}
