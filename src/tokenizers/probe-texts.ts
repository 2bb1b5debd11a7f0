import { seededRandom } from '../core/random.js'

/** Pieces on which normalizers and split patterns are known to disagree. */
// prettier-ignore
export const PIECES = [
  'the', 'The', 'THE', 'camelCase', 'HTTPServer', 'snake_case', 'İ', 'ß', 'Σ', 'a', 'I',
  '0', '42', '100', '2024', '1234567', '3.14', '1,000', '٣٤', '²', '½', 'Ⅳ', '１２',
  "'s", "'t", "'re", "'ve", "'m", "'ll", "'d", "'S", "'LL", '’s', "'", '"', "''", '``',
  ' ', ' ', '  ', '    ', '\t', '\n', '\n\n', '\r\n', '\r', '\u00a0', '\u0085', '\u2028', '\u3000', '\u200b', '\ufeff', '\u001c',
  'é', 'e\u0301', 'ﬁ', '한국어', '\u1112\u1161\u11ab', 'ㅋㅋ', '日本語', 'カタカナ', '中文', 'ภาษาไทย', 'किताब', 'كِتاب', 'שלום', 'Привет',
  '😀', '👩\u200d💻', '🇰🇷', '❤\ufe0f', '𝒜',
  '.', ',', '!?', '...', '-', '--', '/', '//', '(', ')', '();', '{}', '=>', '==', '#', '_', '$', '@', '<b>', '\\n', '▁', 'https://a.io/b?c=d',
]

/** An added token alone, between spaces and inside a word: its flags decide in which of these it is found. */
export function placesOfToken(token: string): string[] {
  return [token, `a ${token} b`, `a${token}b`]
}

/** Seeded texts of a few pieces each. */
export function mixtures(from: readonly string[], count: number): string[] {
  const random = seededRandom(1)
  return Array.from({ length: from.length && count }, () =>
    Array.from({ length: 2 + random() * 4 }, () => from[Math.floor(random() * from.length)]).join(''),
  )
}

let characters: string[] | undefined

/** Every assigned character outside the private areas and the rarer ideographs, a few to a text. */
export function everyCharacter(): string[] {
  const all = (characters ??= Array.from({ length: 0x20000 }, (_, point) => String.fromCodePoint(point)).filter(
    (character) => !/[\p{Cn}\p{Cs}\p{Co}]/u.test(character),
  ))
  return Array.from({ length: Math.ceil(all.length / 32) }, (_, i) => all.slice(i * 32, i * 32 + 32).join(''))
}
