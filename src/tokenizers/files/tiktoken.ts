import { UsageError } from '../../core/errors.js'
import { figure } from '../../core/numbers.js'
import { quote } from '../../core/quote.js'
import { BYTE_CHARACTERS, inByteLevel } from '../spelling.js'
import { NO_CONFIG } from './config.js'
import {
  byteLevel,
  define,
  linesOf,
  literal,
  refusal,
  replace,
  split,
  type Conversion,
  type FileOptions,
  type Mark,
  type Parts,
} from './conversion.js'
import { ENCODING_NAMES, ENCODINGS, type Encoding } from './encodings.js'
import { GET_AGAIN, type ModelFile } from './folder.js'
import { mergesFromRanks } from './merges.js'

export function looksLikeRanks({ bytes }: ModelFile): boolean {
  return /^\ufeff?([A-Za-z\d+/]{2,}={0,2} \d+\r?\n){2}/.test(bytes.toString('utf8', 0, 200))
}

export function fromTiktoken(file: ModelFile, fileName: string, options: FileOptions): Conversion {
  const ranks = readRanks(file)
  const { pattern, specialTokens } = encodingOf(file, fileName, ranks.size, options)
  const taken = new Set(ranks.values())
  const specials = Object.entries(specialTokens).map(([content, id]) => ({ content, id }))
  const clash = specials.find(({ content, id }) => taken.has(id) || ranks.has(content))
  if (clash) {
    throw new UsageError(
      `loadTokenizer: specialTokens gives ${quote(clash.content)} the id ${clash.id}, but ${file.name} already has that ${taken.has(clash.id) ? 'id' : 'token'}.`,
    )
  }
  // The engine has one text for each id, so any other text of that id is rewritten to the last one.
  const texts = new Map(specials.map(({ content, id }) => [id, content]))
  const aliases = specials.filter(({ content, id }) => texts.get(id) !== content)
  const rewrites = aliases.map(({ content, id }) => replace(literal(content), texts.get(id)!))
  const added = Array.from(texts, ([id, content]) => {
    return { id, content, special: true, normalized: aliases.some((alias) => alias.id === id) }
  })
  const parts = {
    normalizer: rewrites.length > 0 ? { type: 'Sequence', normalizers: rewrites } : undefined,
    ...rankedParts(ranks, pattern, added),
  }
  return { file: define(file, parts, added), config: NO_CONFIG, special: { eos: specialTokens['<|endoftext|>'] } }
}

/** What tiktoken does with ranks and a pattern. A special token keeps its id only if the model has it. */
export function rankedParts(ranks: ReadonlyMap<string, number>, pattern: string, special: Mark[]): Parts {
  const vocab = Object.fromEntries([...ranks, ...special.map(({ content, id }) => [content, id] as const)])
  return {
    pre_tokenizer: { type: 'Sequence', pretokenizers: [split(translate(pattern), 'Removed', true), byteLevel()] },
    model: { type: 'BPE', vocab, merges: mergesFromRanks(ranks), ignore_merges: true },
    decoder: byteLevel(),
  }
}

function readRanks(file: ModelFile): Map<string, number> {
  const ranks = new Map<string, number>()
  const taken = new Set<number>()
  for (const [i, line] of linesOf(file).entries()) {
    if (line === '') continue
    const [, base64, digits] = /^([A-Za-z\d+/]{2,}={0,2}) (\d{1,9})$/.exec(line) ?? []
    if (!base64 || base64.length % 4 !== 0)
      throw refusal(file, 'This line is not a token in base64, a space and a rank.', GET_AGAIN, { line: i + 1 })
    const token = inByteLevel(Buffer.from(base64, 'base64'))
    const rank = Number(digits)
    if (ranks.has(token) || taken.has(rank))
      throw refusal(file, 'This line repeats the token or the rank of an earlier one.', GET_AGAIN, { line: i + 1 })
    ranks.set(token, rank)
    taken.add(rank)
  }
  const missing = BYTE_CHARACTERS.findIndex((character) => !ranks.has(character))
  if (missing !== -1)
    throw refusal(file, `The byte ${missing} has no rank, so some text cannot be encoded.`, 'Rank all 256 bytes.')
  return ranks
}

function encodingOf(file: ModelFile, fileName: string, count: number, options: FileOptions): Encoding {
  const { encoding, pattern, specialTokens } = options
  if (encoding && pattern) throw new UsageError('loadTokenizer: give encoding or pattern, not both.')
  if (pattern) return { pattern, specialTokens: specialTokens ?? {} }
  if (specialTokens) throw new UsageError('loadTokenizer: specialTokens needs pattern. A named encoding has its own.')
  const name = encoding ?? ENCODING_NAMES.find((each) => fileName === `${each}.tiktoken`)
  if (!name) {
    throw refusal(
      file,
      'A tiktoken file holds no split pattern and no special tokens, and its name is not that of an encoding.',
      `Give encoding (${ENCODING_NAMES.join(', ')}), or pattern and specialTokens.`,
      { options: ['encoding'] },
    )
  }
  if (ENCODINGS[name].ranks === count) return ENCODINGS[name]
  throw refusal(
    file,
    `It has ${figure(count)} ranks, but ${name} has ${figure(ENCODINGS[name].ranks)}.`,
    'If it is cut off, download it again. Otherwise give its own encoding, or pattern and specialTokens.',
  )
}

/** An escape, a class with at most one level of classes in it, the start of a group with flags, or one character. */
const ATOM = String.raw`\\[pPxu]\{[^}]*\}|\\x\w\w|\\u\w{4}|\\[pP]?.|\[(?:\\.|\[(?:\\.|[^\]\\])*\]|[^[\]\\])*\]|\(\?[a-zA-Z-]+|.`

/** The engine reads `^` and `$` as the ends of a line, `{n,m}+` as a repeat of a repeat, and `\pL` as two letters. */
function translate(pattern: string): string {
  return pattern.replaceAll(new RegExp(String.raw`(${ATOM})(\{[\d,]+\}\+)?`, 'gs'), (whole, found: string, count) => {
    if (
      (found.startsWith('(?') && !/^\(\?-?i$/.test(found)) ||
      (found === ')' && count) ||
      /^\[.*(--|~~)/s.test(found)
    ) {
      throw new UsageError(
        `loadTokenizer: pattern has ${quote(whole)}, which the engine does not read as tiktoken does. Write it another way.`,
      )
    }
    const atom = found.replaceAll(/\\([pP])(\w)|\\./gs, (escape, p, name) => (p ? `\\${p}{${name}}` : escape))
    if (count) return `(?>${atom}${(count as string).slice(0, -1)})`
    return atom === '$' ? '\\z' : atom === '^' ? '\\A' : atom
  })
}
