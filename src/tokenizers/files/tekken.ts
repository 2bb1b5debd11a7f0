import { figure } from '../../core/numbers.js'
import { isRecord } from '../../core/values.js'
import { BYTE_CHARACTERS, inByteLevel } from '../spelling.js'
import { NO_CONFIG } from './config.js'
import { define, refusal, template, type Conversion } from './conversion.js'
import { GET_AGAIN, objectOf, type ModelFile } from './folder.js'
import { rankedParts } from './tiktoken.js'

/** Those of a file up to version 7, which lists none. */
const UNLISTED = `<unk> <s> </s> [INST] [/INST] [AVAILABLE_TOOLS] [/AVAILABLE_TOOLS] [TOOL_RESULTS] [/TOOL_RESULTS] [TOOL_CALLS]
  [IMG] <pad> [IMG_BREAK] [IMG_END] [PREFIX] [MIDDLE] [SUFFIX] [SYSTEM_PROMPT] [/SYSTEM_PROMPT] [TOOL_CONTENT]`

export function looksLikeTekken({ bytes }: ModelFile): boolean {
  return bytes.includes('"default_num_special_tokens"')
}

/** Mistral's `tekken.json`. The special tokens come first, and as in mistral-common no text spells them. */
export function fromTekken(file: ModelFile): Conversion {
  const { config, vocab, special_tokens: listed } = objectOf(file)
  const {
    pattern,
    version,
    default_vocab_size: size,
    default_num_special_tokens: first,
  } = isRecord(config) ? config : {}
  if (typeof pattern !== 'string' || !isCount(size) || !isCount(first) || !Array.isArray(vocab))
    throw refusal(
      file,
      'This is not a Tekken file: it lacks its vocab, or the pattern or a size in its config.',
      GET_AGAIN,
    )
  if (size > first + vocab.length)
    throw refusal(file, `It states ${figure(size)} tokens, but has ${figure(first + vocab.length)}.`, GET_AGAIN)
  if (!Array.isArray(listed) && !/^v[1-7]$/.test(String(version)))
    throw refusal(file, 'It has no special_tokens, which every version after v7 needs.', GET_AGAIN)

  const names = Array.isArray(listed)
    ? listed.map((entry, i) => field(file, entry, i, 'token_str'))
    : UNLISTED.split(/\s+/)
  const specials = Array.from({ length: first }, (_, id) => names[id] ?? `<SPECIAL_${id}>`)
  if (names.length > first || new Set(specials).size < first)
    throw refusal(
      file,
      `Its special tokens repeat one, or are more than the ${figure(first)} that it states.`,
      GET_AGAIN,
    )
  const ranks = new Map<string, number>()
  for (const [i, entry] of vocab.slice(0, Math.max(0, size - first)).entries()) {
    const token = inByteLevel(Buffer.from(field(file, entry, i, 'token_bytes'), 'base64'))
    if (ranks.has(token)) throw refusal(file, `Rank ${i} repeats the bytes of an earlier token.`, GET_AGAIN)
    ranks.set(token, first + i)
  }
  const missing = BYTE_CHARACTERS.findIndex((character, byte) => ranks.get(character) !== first + byte)
  if (missing !== -1)
    throw refusal(file, `Rank ${missing} is not the byte ${missing}, as mistral-common requires.`, GET_AGAIN)
  const clash = specials.find((name) => ranks.has(name))
  if (clash) throw refusal(file, 'A special token has the text of an ordinary one.', 'Rename it.', { token: clash })

  const hidden = new Map(specials.entries())
  const bos = specials.includes('<s>') ? { content: '<s>', id: specials.indexOf('<s>') } : undefined
  const reserved = specials.map((content, id) => ({ content, id }))
  return {
    file: define(file, { ...rankedParts(ranks, pattern, reserved), post_processor: template(bos, undefined) }),
    config: NO_CONFIG,
    special: { bos: '<s>', eos: '</s>', pad: '<pad>', unk: '<unk>' },
    hidden,
  }
}

function isCount(value: unknown): value is number {
  return Number.isInteger(value) && (value as number) >= 0 && (value as number) < 2 ** 22
}

function field(file: ModelFile, entry: unknown, index: number, key: string): string {
  const value = isRecord(entry) && entry.rank === index ? entry[key] : undefined
  if (typeof value === 'string' && value !== '') return value
  const list = key === 'token_str' ? 'special_tokens' : 'vocab'
  throw refusal(file, `Entry ${index} of its ${list} has no ${key}, or another rank than its place.`, GET_AGAIN)
}
