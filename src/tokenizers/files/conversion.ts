import { InputError, UsageError } from '../../core/errors.js'
import { quote } from '../../core/quote.js'
import { withAllFlags, type AddedToken } from '../engines/reference-protocol.js'
import type { SpecialTokens } from '../special.js'
import type { ModelConfig } from './config.js'
import type { EncodingName } from './encodings.js'
import { GET_AGAIN, textOf, type ModelFile } from './folder.js'
import type { Gguf } from './gguf/index.js'
import type { Definition, TokenizerFile } from './tokenizer-json.js'

/** What some files leave unsaid. */
export interface FileOptions {
  /** For a `vocab.txt`: whether the tokenizer is uncased. */
  lowercase?: boolean
  /** For a tiktoken file: the encoding whose pattern and special tokens go with it. */
  encoding?: EncodingName
  /** For a tiktoken file of no named encoding: its `pat_str`. */
  pattern?: string
  /** With `pattern`: its `special_tokens`. */
  specialTokens?: Readonly<Record<string, number>>
}

const APPLIES_TO = {
  lowercase: 'a WordPiece vocabulary',
  encoding: 'a tiktoken file',
  pattern: 'a tiktoken file',
  specialTokens: 'a tiktoken file',
} satisfies Record<keyof FileOptions, string>

export function refuseOtherOptions(options: FileOptions, source: string): void {
  for (const [option, wanted] of Object.entries(APPLIES_TO)) {
    if (options[option as keyof FileOptions] !== undefined && wanted !== source)
      throw new UsageError(`loadTokenizer: ${option} is for ${wanted}, but the source is ${source}.`)
  }
}

/** A tokenizer's files, as the `tokenizer.json` that does the same. */
export interface Conversion {
  file: TokenizerFile
  config: ModelConfig
  /** The class that `AutoTokenizer` picks, where the folder says. */
  autoClass?: string
  /** The special tokens that the file itself declares, where the definition has no place for them. */
  special?: SpecialTokens
  /** By id, the special tokens that no text can spell. The definition may have them under another name. */
  hidden?: ReadonlyMap<number, string>
  gguf?: Gguf
}

/** A part of a `tokenizer.json`: a normalizer, a decoder and so on. */
export type Step = { type: string } & Record<string, unknown>

export const USE_JSON = 'Use a tokenizer.json, which save_pretrained() writes in Python.'

/** A token is the user's text, so it has no place in `problem`. */
export function refusal(
  { name }: Pick<ModelFile, 'name'>,
  problem: string,
  fix: string,
  { line, token, options }: { line?: number; token?: string; options?: string[] } = {},
): InputError {
  const evidence = token === undefined ? undefined : `Token: ${quote(token)}`
  return new InputError(problem, { location: { file: name, line }, evidence, fix, options })
}

export function linesOf(file: ModelFile): string[] {
  const text = textOf(file)
  if (text.trim() === '') throw refusal(file, 'This file is empty.', GET_AGAIN)
  return text.replace(/\r?\n$/, '').split(/\r?\n/)
}

export type Parts = { model: Step & Definition['model'] } & Partial<
  Record<'normalizer' | 'pre_tokenizer' | 'post_processor' | 'decoder', Step>
>

export function define(
  { name }: Pick<ModelFile, 'name'>,
  parts: Parts,
  added: (AddedToken & { id: number })[] = [],
): TokenizerFile {
  const tokens = added.map((token) => ({ id: token.id, ...withAllFlags(token) }))
  const definition = { version: '1.0', added_tokens: tokens, ...parts }
  return { name, json: JSON.stringify(definition), definition }
}

export function replace(regex: string, content: string): Step {
  return { type: 'Replace', pattern: { Regex: regex }, content }
}

export function split(regex: string, behavior: string, invert = false): Step {
  return { type: 'Split', pattern: { Regex: regex }, behavior, invert }
}

export function byteLevel({ prefixSpace = false, splits = false } = {}): Step {
  return { type: 'ByteLevel', add_prefix_space: prefixSpace, trim_offsets: false, use_regex: splits }
}

/** Text as the engine's regular expressions spell it, inside a class or outside. */
export function literal(text: string): string {
  return text.replaceAll(/[^\w]/gu, (character) => `\\x{${character.codePointAt(0)!.toString(16)}}`)
}

export type Mark = { content: string; id: number }

/** The post-processor that puts these tokens around a text. */
export function template(before: Mark | undefined, after: Mark | undefined): Step | undefined {
  const marks = [before, after].filter((mark) => mark !== undefined)
  if (marks.length === 0) return undefined
  const item = (mark: Mark | undefined): object[] => (mark ? [{ SpecialToken: { id: mark.content, type_id: 0 } }] : [])
  const around = (id: string): object[] => [...item(before), { Sequence: { id, type_id: 0 } }, ...item(after)]
  return {
    type: 'TemplateProcessing',
    single: around('A'),
    pair: [...around('A'), ...around('B')],
    special_tokens: Object.fromEntries(
      marks.map(({ content, id }) => [content, { id: content, ids: [id], tokens: [content] }]),
    ),
  }
}
