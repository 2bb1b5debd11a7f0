import { plural } from '../../core/numbers.js'
import { findPrivate } from '../../core/private/hide.js'
import { quote } from '../../core/quote.js'
import type { Found } from '../../core/report.js'
import { Tally } from '../../core/tally.js'
import { LOOKS_SPECIAL, type SpelledToken } from './reachability.js'

const SHORTEST = 7

const SEQUENCES = ['01234567890123456789', '9876543210', '0123456789abcdefghijklmnopqrstuvwxyz']
const CONSTANTS = [Math.PI, Math.E, Math.SQRT2, Math.SQRT1_2, Math.LN2].map((value) => String(value).replace('.', ''))
const DATE =
  /^(19\d|20[0-4])\d([-./]?)(0\d|1[0-2])\2[0-3]\d$|^[0-3]\d([-./])[0-3]\d\4(19|20)\d\d$|^(1\d|20)\d\d[-–/](1\d|20)\d\d$/
const EVERYONES_HOST = /^(example|w3|schema|schemas\.\w+|apache|gnu|purl)\./

/** A run, a repeat, a round number, a power of two or a constant, which any text may have. */
function isCommonplace(found: string): boolean {
  const run = found.toLowerCase().replace(/[^a-z\d]/g, '')
  if (new Set(run).size <= 3 || run.replaceAll('0', '').length <= 3 || /^(.{1,4})\1+.{0,3}$/.test(run)) return true
  if ([...SEQUENCES, ...CONSTANTS].some((known) => known.includes(run.slice(0, -1).slice(0, 15)))) return true
  return /^\d+$/.test(run) && [0n, 1n].some((more) => /^10*$/.test((BigInt(run) + more).toString(2)))
}

const isParticular = (found: string): boolean => !isCommonplace(found) && !DATE.test(found)
const changesOfKind = (found: string): number => found.match(/\d+|\D+/g)!.length - 1

const KINDS: [kind: string, pattern: RegExp, isReal?: (found: string) => boolean][] = [
  ['an email address', /[\w.+-]{2,}@[a-z\d-]+\.[a-z]{2,}/i],
  [
    'a web address',
    /(?<=:\/\/(?!www\.)|www\.)[a-z\d-]+(\.[a-z\d-]+)*\.[a-z]{2,}|[a-z\d-]{3,}\.(com|org|net|edu|gov|io|co\.[a-z]{2})\/\w/i,
    (found) => !EVERYONES_HOST.test(found),
  ],
  ['an IP address', /(?<![\d.])(?!0\.|10\.|127\.|192\.168\.|255\.)(\d{1,3}\.){3}\d{1,3}(?![\d.])/],
  [
    'a street address',
    /\b\d{1,5} ([A-Z]\w+ ){1,3}(Street|St|Avenue|Ave|Road|Rd|Boulevard|Blvd|Lane|Drive)\b|P\.? ?O\.? Box \d|\p{L}(straße|strasse|straat) \d|\d,? rue \p{L}|[가-힣]{2}(로|길) ?\d+(번?길|-\d)|[가-힣] ?\d+(-\d+)?번지|\d丁目\d/u,
  ],
  ['a phone number', /(?<![\d.,])(\(?\d{2,4}\)?[ .-]\d{3,4}[.-]|\d{3,4}-)\d{4}(?!\d)/, isParticular],
  ['a hash or a key', /[a-f\d]{10,}|[a-z\d]{16,}/i, (found) => changesOfKind(found) >= 4 && isParticular(found)],
  ['a long number', /\d{7,}/, isParticular],
]

function kindOf(text: string): string | undefined {
  if (text.length < SHORTEST || !/[\d@.]|[_-].{12}/.test(text) || LOOKS_SPECIAL.test(text)) return undefined
  const known = KINDS.find(([, pattern, isReal]) => {
    const found = pattern.exec(text)?.[0]
    return found !== undefined && (isReal?.(found) ?? true)
  })
  return findPrivate(text)[0]?.kind ?? known?.[0]
}

/** The tokens that spell one thing which a corpus repeated, and no piece of language. */
export function findMemorised(tokens: readonly SpelledToken[]): { ids: number[]; findings: Found[] } {
  const [tally, ids, kinds] = [new Tally(), [] as number[], new Set<string>()]
  for (const { id, text = '' } of tokens) {
    const kind = kindOf(text)
    if (kind === undefined) continue
    ids.push(id)
    kinds.add(kind)
    tally.add({ note: `id ${id}, ${kind}` }, () => ({ evidence: { token: quote(text) } }))
  }
  const findings = tally.findings('memorised-token', {
    summary: `${plural(ids.length, 'token')} that may be memorised: ${[...kinds].join(', ')}`,
    cause:
      "The tokenizer's corpus repeats it, as a footer or a log does. It is published with the vocabulary, and may be personal data.",
    fix: 'Remove repeats and personal data from that corpus, and train again. metrics.memorisedIds has every id.',
  })
  return { ids, findings }
}
