import { readdirSync, readFileSync } from 'node:fs'
import { gunzipSync } from 'node:zlib'
import { seededRandom } from '../../src/core/random.ts'
import { DATA } from './paths.ts'

const GROUPS = [
  ['the', 'The', 'THE', 'camelCase', 'HTTPServer', 'a', 'I', 'x', 'Z', 'antidisestablishmentarianism', 'end'],
  ["'", "'s", "'S", "'t", "'re", "'RE", "'ve", "'m", "'ll", "'lL", "'d", "'\u017f", "'l", "'r", '\u2019s', "''"],
  ['0', '7', '42', '1234567', '3.14', '\u0663', '\u00b2', '\u00bd', '\u2167', '\uff15', '\u{1d7d8}'],
  [' ', ' ', ' ', '  ', '    ', '\n', '\n\n', '\r\n', '\r', '\t', ' \n ', '\v', '\f'],
  [
    '\u00a0',
    '\u0085',
    '\u2028',
    '\u3000',
    '\u2003',
    '\u1680',
    '\u180e',
    '\u200b',
    '\ufeff',
    '\x1c',
    '\x1f',
    '\0',
    '\x7f',
  ],
  ['.', ',', '!?', '/', '//\n', '-', '_', '(', '@', '[', '`', '{', '<', '>', '|', '$', '\u2014', '\ufffd'],
  [
    '한국어',
    '가',
    '\u1100\u1161\u11a8',
    '中文',
    'かな',
    'ไทย',
    'العربية',
    'हिन्दी',
    'Привет',
    'Ωμέγα',
    'ǅ',
    'ʰ',
    'ß',
    'é',
    'İ',
  ],
  ['\u0301', 'e\u0301', '\u0323\u0307', '\u0307\u0323', '\u0338', '\u093e', '\u20dd', '\ufe0f', '\u212b', '\u0958'],
  ['🦉', '👩\u200d🚀', '🇰🇷', '\u{20000}', '\u{e0041}', '\ue000'],
]
/** Assigned in Unicode 10 to 17, or not yet; with halves of a pair, and SentencePiece's own space. */
const RARE = [
  '\u1df8',
  '\u07fd',
  '\u{11935}\u{11930}',
  '\u{1e4d0}',
  '\u{1e4f1}',
  '\u{10d50}',
  '\u{105d2}\u0307',
  '\u{16d67}\u{16d67}',
  '\u1c89',
  '\u088f',
  '\u1acf',
  '\u{11de0}',
  '\u{1faea}',
  '\u{50000}',
  '\ud83d',
  '\udc00',
  '▁',
  'ೱ',
  '<0x41>',
]

/** Seeded strings of what split patterns, normalisers and added tokens get wrong. */
export function hardStrings(count, special: string[] = []) {
  const random = seededRandom(count)
  const pick = (list) => list[Math.floor(random() * list.length)]
  const part = () => {
    const roll = random()
    if (roll < 0.006) return pick(RARE)
    if (roll < 0.016) return String.fromCodePoint(Math.floor(random() * pick([0x3000, 0x3000, 0x20000])))
    if (roll < 0.06 && special.length > 0) return pick(special).slice(0, random() < 0.8 ? undefined : -1)
    return pick(pick(GROUPS)).repeat(random() < 0.01 ? 30 : 1)
  }
  return Array.from({ length: count }, () => Array.from({ length: Math.floor(random() * 14) }, part).join(''))
}

function stringsIn(value) {
  return typeof value === 'string' ? [value] : Object.values(value ?? {}).flatMap(stringsIn)
}

/** Every string of the shared JSON Lines files, and every line of the other text files. */
export function sharedText() {
  const names = readdirSync(DATA, { recursive: true, encoding: 'utf8' }).filter(
    (name) => /\.(jsonl?|txt|csv|tsv|jinja|md)(\.gz)?$/.test(name) && !name.startsWith('tokenizers'),
  )
  return names.sort().flatMap((name) => {
    const bytes = readFileSync(`${DATA}/${name}`)
    return (name.endsWith('.gz') ? gunzipSync(bytes) : bytes)
      .toString()
      .split('\n')
      .flatMap((line) => {
        try {
          return stringsIn(JSON.parse(line))
        } catch {
          return [line]
        }
      })
  })
}
