import { seededRandom } from '../../core/random.js'
import { isRecord } from '../../core/values.js'
import { mergesOf, stepsOf, type Definition } from '../../tokenizers/files/tokenizer-json.js'
import { isByteLevel, speller } from '../../tokenizers/spelling.js'
import { partsOf, type LoadedTokenizer } from '../../tokenizers/tokenizer.js'

/** Pieces on which normalizers and split patterns are known to disagree. */
// prettier-ignore
const PIECES = [
  'the', 'The', 'THE', 'camelCase', 'HTTPServer', 'snake_case', 'İ', 'ß', 'Σ', 'a', 'I',
  '0', '42', '100', '2024', '1234567', '3.14', '1,000', '٣٤', '²', '½', 'Ⅳ', '１２',
  "'s", "'t", "'re", "'ve", "'m", "'ll", "'d", "'S", "'LL", '’s', "'", '"', "''", '``',
  ' ', ' ', '  ', '    ', '\t', '\n', '\n\n', '\r\n', '\r', '\u00a0', '\u0085', '\u2028', '\u3000', '\u200b', '\ufeff', '\u001c',
  'é', 'e\u0301', 'ﬁ', '한국어', '\u1112\u1161\u11ab', 'ㅋㅋ', '日本語', 'カタカナ', '中文', 'ภาษาไทย', 'किताब', 'كِتاب', 'שלום', 'Привет',
  '😀', '👩\u200d💻', '🇰🇷', '❤\ufe0f', '𝒜',
  '.', ',', '!?', '...', '-', '--', '/', '//', '(', ')', '();', '{}', '=>', '==', '#', '_', '$', '@', '<b>', '\\n', '▁', 'https://a.io/b?c=d',
]
const MIXTURES = 3000
const MOST_MERGE_PROBES = 20_000

/** Texts that show a difference between two tokenizers, if short text can. */
export function probesFor(current: LoadedTokenizer, previous: LoadedTokenizer): string[] {
  const definitions = [previous, current].flatMap((tokenizer) => partsOf(tokenizer).files?.file.definition ?? [])
  const ownTexts = tokenTexts([previous, current].find((tokenizer) => partsOf(tokenizer).files))
  const random = seededRandom(1)
  const mix = (from: string[]): string[] =>
    Array.from({ length: from.length && MIXTURES }, () =>
      Array.from({ length: 2 + random() * 4 }, () => from[Math.floor(random() * from.length)]).join(''),
    )
  const all = [
    '',
    ...PIECES,
    ...mix(PIECES),
    ...ownTexts,
    ...mix(ownTexts),
    ...everyCharacter(),
    ...definitions.flatMap(literals),
    ...reordered(definitions),
  ]
  return [...new Set(all)]
}

/** A merge that is gone shows in the text of the token that it made. An added token is tried between spaces too. */
function tokenTexts(tokenizer: LoadedTokenizer | undefined): string[] {
  if (!tokenizer) return []
  const { files, engine } = partsOf(tokenizer)
  const spell = speller(files!.file.definition)
  const { tokens, specialIds } = engine.vocabulary!
  const byteLevel = isByteLevel(files!.file.definition)
  return [...tokens].flatMap(([id, token]) => {
    if (specialIds.has(id)) return [token, `a ${token} b`, `a${token}b`]
    const { text } = spell(token)
    if (text === undefined) return []
    // Where the start of a text gets a space or begins a word, the token needs something before it.
    return byteLevel ? [text] : [text, `q${text}`]
  })
}

/** Every assigned character outside the private areas and the rarer ideographs, a few to a text. */
function everyCharacter(): string[] {
  const characters = Array.from({ length: 0x20000 }, (_, point) => String.fromCodePoint(point)).filter(
    (character) => !/[\p{Cn}\p{Cs}\p{Co}]/u.test(character),
  )
  return Array.from({ length: Math.ceil(characters.length / 32) }, (_, i) =>
    characters.slice(i * 32, i * 32 + 32).join(''),
  )
}

/** The strings that a normalizer or pre-tokenizer looks for. */
function literals({ normalizer, pre_tokenizer }: Definition): string[] {
  return [normalizer, pre_tokenizer]
    .flatMap(stepsOf)
    .flatMap(({ pattern }) => (isRecord(pattern) && typeof pattern.String === 'string' ? `a${pattern.String}b` : []))
}

/** Two merges that changed places matter only where they compete for a token: `a b` and `b c`, in "abc". */
function reordered([before, after]: Definition[]): string[] {
  if (!before || !after) return []
  const ranks = new Map(mergesOf(after).map((merge, rank) => [merge.join(' '), rank]))
  const kept = mergesOf(before).flatMap(([left, right], rank) => {
    const now = ranks.get(`${left} ${right}`)
    return now === undefined ? [] : [{ left, right, rank, now }]
  })
  if (kept.every(({ now }, i) => i === 0 || now > kept[i - 1]!.now)) return []

  const byLeft = new Map<string, typeof kept>()
  for (const merge of kept) (byLeft.get(merge.left) ?? byLeft.set(merge.left, []).get(merge.left)!).push(merge)
  const spell = speller(before)
  const probes: string[] = []
  for (const first of kept) {
    for (const second of byLeft.get(first.right) ?? []) {
      const text =
        first.rank < second.rank === first.now < second.now
          ? undefined
          : spell(first.left + first.right + second.right).text
      if (text !== undefined && probes.push(text, `q${text}`) >= MOST_MERGE_PROBES) return probes
    }
  }
  return probes
}
